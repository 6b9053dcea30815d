// Decides which values are credentials.

import type { Secrecy } from './secret-names.js';

/** Formats that their issuers made recognisable, so they are secrets under any key. */
export const KNOWN_CREDENTIAL = new RegExp(
  [
    /-----BEGIN [A-Z ]{0,20}PRIVATE KEY[^]*?(?:-----END [A-Z ]{1,40}-----|$)/,
    // Stripe, OpenAI and Anthropic, GitHub, GitLab, Slack, SendGrid and Google.
    /(?:[sr]k_(?:live|test)|whsec)_\w{16,}/,
    /sk-(?=[\w-]{0,60}[A-Za-z\d]{20})[\w-]+/,
    /(?:gh[pousr]|github_pat)_\w{30,}/,
    /(?:glpat|xox[abpr])-[\w-]{20,}/,
    /SG\.[\w-]{20,30}\.[\w-]{20,}/,
    /AIza[\w-]{35}/,
    /(?:ya29\.|GOCSPX-)[\w-]{20,}/,
    // npm, Hugging Face and Shopify.
    /(?:npm|hf|shp(?:at|ss))_[A-Za-z\d]{32,}/,
    // Whoever has one of these addresses can post to the channel.
    /https:\/\/(?:hooks\.slack\.com\/services|discord\.com\/api\/webhooks)\/[\w/-]{20,}/,
    // A JWT, and password hashes.
    /eyJ[\w-]{8,500}\.eyJ[\w-]{8,4000}\.[\w-]+/,
    /\$(?:2[aby]|argon2(?:id|i|d)|scrypt|6)\$[\w$=,./+]{40,}/,
  ]
    .map(({ source }) => source)
    .join('|'),
);
/** A stored request header, as in a webhook's settings. */
const AUTHORIZATION_HEADER = /^(?:Authorization: \w+ |Bearer (?=\S*\d))[\w.~+/=-]{16,}$/;
/** Each of the formats above starts with one of these. */
// prettier-ignore
export const CREDENTIAL_STARTS = [
  '-----BEGIN', 'sk_', 'rk_', 'whsec_', 'sk-', 'gh', 'github_pat_', 'glpat-', 'xox', 'SG.', 'AIza',
  'https://hooks.', 'https://discord.', 'eyJ', '$2', '$argon2', '$scrypt', '$6$',
  'ya29.', 'GOCSPX-', 'npm_', 'hf_', 'shp', 'Bearer ', 'Authorization: ',
];
const STARTS_AS_CREDENTIAL = new RegExp(`^(?:${KNOWN_CREDENTIAL.source})`);

/** Such as `postgres://app:secret@db`, also after `jdbc:`. `//host:3000?to=a@b` has a port instead. */
export const URL_WITH_PASSWORD = /^[a-z][\w+.:-]{0,30}:\/\/[^\s/:@]*:(?!\d+\?\w+=)[^\s/@]+@/i;
/** Such as `Server=db;User Id=sa;Password=secret`. */
const CONNECTION_WITH_PASSWORD =
  /^(?:[\w ]{1,30}=|jdbc:|sqlserver:)[^\n]{0,500}; ?(?:password|pwd|accountkey|sharedaccesskey)=[^;]/i;

/** Whether the whole value is a credential, whatever its key. */
export const isCredentialByItself = (value: string): boolean =>
  STARTS_AS_CREDENTIAL.test(value) ||
  AUTHORIZATION_HEADER.test(value) ||
  URL_WITH_PASSWORD.test(value) ||
  CONNECTION_WITH_PASSWORD.test(value);

/** Settings tables store their switches as text. */
const EMPTY_OR_SWITCH = /^(?:|true|false|yes|no|on|off|enabled|disabled|[01])$/i;
/** These mix letters and digits, but are no credentials: a blockchain address, `1200mg`, a timestamp. */
const ORDINARY = /^(?:0x[\da-f]{40}|[\d.,]+(?:[mk]?g|ml|oz|tsp)|\d{4}-\d\d-\d\dT[\d:.+Z-]+)$/i;

/**
 * True for values such as `9f8a7b6c` and `Bearer abc123`, and false for `ETH`, `pending` and `2 g`.
 */
export function looksLikeCredential(value: string): boolean {
  if (/^(?:bearer|basic|token) \S{6,}$/i.test(value)) return true;
  if (/\s(?![\w-]+=)/.test(value) || ORDINARY.test(value)) return false;
  const isMixed = /\d/.test(value)
    ? /[a-z]/i.test(value)
    : /[a-z][A-Z].*[A-Z]/.test(value.slice(0, 64));
  return value.length >= (isMixed ? 6 : 20);
}

/** Whether a value is a secret, given what its key says. */
export function isSecretValue(value: string, secrecy: Secrecy | undefined): boolean {
  if (!secrecy) return false;
  if (secrecy === 'certain') return !EMPTY_OR_SWITCH.test(value);
  return looksLikeCredential(value) || (secrecy === 'code' && /^\d{3,10}$/.test(value));
}
