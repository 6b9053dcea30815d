// Decides which keys name a credential. Only whole words at the end of a key count, so
// `smtpPassword` matches, and `secretary` and `passwordChangedAt` do not.

import { wordsOf } from '../common/text.js';

/** `certain` for a key such as `apiKey`. `possible` for one such as `token`, whose value decides. */
export type Secrecy = 'certain' | 'possible';

const CERTAIN = [
  '[a-z]*pass(?:word|wd|phrase|code)',
  '(?:client|app|api|jwt)?secret',
  '(?:api|access|secret|private|signing|encryption|master|auth|license) ?key',
  '(?:access|refresh|api|auth|bearer|id|session|reset|bot|personal) ?token',
  '(?:smtp|db|mail|email|user|admin|proxy) (?:pass|pwd)',
  '(?:recovery|backup) code',
  'connection string',
];
const POSSIBLE = [
  'token',
  'p?salt',
  'authorization',
  'credential',
  'jwt',
  'cookie',
  'pass',
  'pwd',
  'dsn',
  'otp',
];
/** Suffixes after which a name is still a secret, as in `passwordHash` and `apiKeyValue`. */
const ENDING = 's?(?: (?:hash|digest|value|encrypted|plain|header))?$';
const CERTAIN_NAME = new RegExp(`(?:^| )(?:${CERTAIN.join('|')})${ENDING}`);
const POSSIBLE_NAME = new RegExp(`(?:^| )(?:${POSSIBLE.join('|')})${ENDING}`);
const PAGING_TOKEN =
  /(?:^| )(?:page|paging|pagination|next|prev|previous|continuation|continue|cursor|sync|resume|scroll|delta) tokens?$/;
/** A quick first test, which every name above passes. */
const HAS_SECRET_WORD =
  /pass|pwd|secret|token|salt|authorization|credential|jwt|cookie|dsn|otp|key|code|connection/i;
const MAX_NAME_LENGTH = 100;

export function classifySecretKey(key: string): Secrecy | undefined {
  const ending = key.slice(-MAX_NAME_LENGTH);
  if (!HAS_SECRET_WORD.test(ending)) return undefined;
  // `accessToken1` and `API_KEY_2` are numbered secrets.
  const words = wordsOf(ending.replace(/\d+/g, '_')).join(' ');
  if (CERTAIN_NAME.test(words)) return 'certain';
  return POSSIBLE_NAME.test(words) && !PAGING_TOKEN.test(words) ? 'possible' : undefined;
}

export const isPagingToken = (key: string): boolean => PAGING_TOKEN.test(wordsOf(key).join(' '));

/**
 * A quick first test. It matches any JSON text in which `classifySecretKey` or `URL_WITH_PASSWORD` could
 * find something, so most values skip those slower checks.
 */
export const MAY_HOLD_SECRET =
  /pass|pwd|secret|token|salt|authorization|credential|jwt|cookie|dsn|otp|(?:api|access|private|signing|encryption|master|auth|license)[\W_\d]{0,3}key|(?:recovery|backup)[\W_]{0,3}code|connection[\W_]{0,3}string|:\\?\/\\?\/[^"@/ ]{1,500}@|\\u00[2-7]/i;

export const URL_WITH_PASSWORD = /^[a-z][\w+.-]{0,30}:\/\/[^\s/:@]*:[^\s/@]+@/i;

/**
 * True for values such as `9f8a7b6c` and `Bearer abc123`, and false for `ETH`, `pending` and `2 g`.
 */
export function looksLikeCredential(value: string): boolean {
  if (/^(?:bearer|basic|token) \S{6,}$/i.test(value)) return true;
  // The address of a token on a blockchain is public.
  if (/\s(?![\w-]+=)/.test(value) || /^0x[\da-f]{40}$/i.test(value)) return false;
  const isMixed = /\d/.test(value)
    ? /[a-z]/i.test(value)
    : /[a-z][A-Z].*[A-Z]/.test(value.slice(0, 64));
  return value.length >= (isMixed ? 6 : 20);
}

// A setting is often stored as a pair, as in `{ key: 'smtp_password', value: '…' }`.
const PAIR_NAME = /(?:key|name|code|setting|option|param|property|field|header|variable|label)$/i;
const PAIR_VALUE = /(?:value|val|content|data)$/i;

export const isPairName = (key: string): boolean => PAIR_NAME.test(key);
export const isPairValue = (key: string): boolean => PAIR_VALUE.test(key);
