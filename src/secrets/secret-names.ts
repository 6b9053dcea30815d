// Decides which keys name a credential. Only whole words at the end of a key count, so
// `smtpPassword` matches, and `secretary` and `passwordChangedAt` do not.

import { splitName } from '../common/text.js';

/**
 * `certain` for a key such as `apiKey`. `possible` for one such as `token`, whose value decides.
 * `code` for one such as `otp`, under which a few digits are a secret too.
 */
export type Secrecy = 'certain' | 'possible' | 'code';

const CERTAIN = [
  // SQL folds an unquoted column name into one word, such as `smtppassword`.
  '[a-z]*(?:pass(?:word|wd|phrase|code)|secret)',
  'passwort|mot de passe|senha|contrase[n ]a',
  '[a-z]*(?:api|access|secret|priv(?:ate)?) ?key',
  '(?:signing|(?:en|de)cryption|aes|jwt|recovery|master|auth|license|hmac|service role) ?key',
  '(?:access|refresh|api|auth|bearer|id|session|reset|bot|personal) ?token',
  '(?:smtp|imap|ftp|ssh|ldap|db|database|redis|mysql|mail|email|user|admin|root|proxy) ?(?:pass|pwd)',
  '(?:recovery|backup) code',
  '(?:seed|recovery|mnemonic) phrase',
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
  '(?:app|account|admin|server|shared|subscription|session|stream|sign|webhook|hashed) key',
];
const CODES = ['t?otp(?: code| seed)?', '(?:verification|reset|mfa) code', 'cv[vc]'];

/** Suffixes after which a name is still a secret, as in `passwordHash` and `API_KEY_LIVE`. */
const SUFFIXES = [
  'hash|digest|value|enc|encrypted|plain|plaintext|raw|header|string|pem|hex|base|json',
  'live|test|prod|production|staging|sandbox|old|new|confirm|confirmation',
];
const ENDING = `s?(?: (?:${SUFFIXES.join('|')}))?$`;
const endingIn = (names: readonly string[]): RegExp =>
  new RegExp(`(?:^| )(?:${names.join('|')})${ENDING}`);
const CERTAIN_NAME = endingIn(CERTAIN);
const POSSIBLE_NAME = endingIn(POSSIBLE);
const CODE_NAME = endingIn(CODES);

/** `mustChangePassword` and `forgotPassword` usually name a flag or a label, so their value decides. */
const ABOUT_A_SECRET =
  /^(?:is|has|can|must|should|needs?|requires?|allow|enable|show|hide|forgot|change) |^reset password$/;
const PAGING_TOKEN =
  /(?:^| )(?:page|paging|pagination|next|prev|previous|after|before|continuation|continue|cursor|sync|resume|scroll|delta) tokens?$/;
/** Tokens and passes that give no access. */
const HARMLESS =
  /(?:^| )(?:(?:design|color|theme|idempotency|concurrency|version|change) tokens?|(?:boarding|gate|season|day|bus|parking|visitor) pass)$/;
/** A quick first test, which every name above passes. */
export const HAS_SECRET_WORD =
  /pass|pwd|secret|token|salt|authorization|credential|jwt|cookie|dsn|otp|cv[vc]|phrase|key|code|connection|senha|contrase/i;
const MAX_NAME_LENGTH = 100;

export function classifySecretKey(key: string): Secrecy | undefined {
  const ending = key.slice(-MAX_NAME_LENGTH);
  if (!HAS_SECRET_WORD.test(ending)) return undefined;
  // `accessToken1` and `API_KEY_2` are numbered secrets.
  const words = splitName(ending.replace(/\d+/g, '_')).join(' ');
  if (CERTAIN_NAME.test(words)) return ABOUT_A_SECRET.test(words) ? 'possible' : 'certain';
  if (CODE_NAME.test(words)) return 'code';
  const isPossible = POSSIBLE_NAME.test(words) && !PAGING_TOKEN.test(words);
  return isPossible && !HARMLESS.test(words) ? 'possible' : undefined;
}

export const isPagingToken = (key: string): boolean => PAGING_TOKEN.test(splitName(key).join(' '));

// A setting is often stored as a pair, as in `{ key: 'smtp_password', value: '…' }`.
const PAIR_NAME =
  /(?:key|name|code|setting|option|param|property|field|header|variable|label)$|^(?:id|type|slug)$/i;
const PAIR_VALUE = /(?:value|(?<!inter|appro)val|content|(?<!meta)data)$/i;

export const isPairName = (key: string): boolean => PAIR_NAME.test(key);
export const isPairValue = (key: string): boolean => PAIR_VALUE.test(key);

/** The flag in `{ name: 'STRIPE', value: '…', isSecret: true }`. */
export const isSecretFlag = (key: string): boolean => /^(?:is_?)?(?:secret|sensitive)$/i.test(key);

/** `{ user, pass }` is an account, and `{ test, pass }` is not. */
export const isShortPassword = (key: string): boolean => /^(?:pass|pwd)$/i.test(key);

/** A stored error, such as a job's `failedReason`, is redacted as the text of a thrown one is. */
export const isErrorKey = (key: string): boolean =>
  /(?:error|exception|fail(?:ed|ure))s?(?:_?(?:message|reason))?$|^stack(?:trace)?$/i.test(key);
