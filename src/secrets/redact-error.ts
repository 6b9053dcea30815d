import { REDACTED } from '../common/markers.js';
import { isRecord } from '../common/objects.js';
import { wordsOf } from '../common/text.js';
import { redactText } from './redact-text.js';
import { isPairName, isPairValue, secrecyOf, URL_WITH_PASSWORD } from './secret-names.js';

// An error's body was never meant for anyone, so more of it is redacted than of a result.

const SECRET_ANYWHERE = /pass(?:word|wd|phrase|code)|secret|credential|apikey|privatekey/;
// `tokenCount` and `cookiePolicy` are no secrets; `accessToken` and `tokenHash` are.
const SECRET_AT_END =
  /(?:^| )(?:pass|pwd|\w*token|jwts?|authorization|cookies?|salt|otps?|pin|cvv|cvc|ssn|dsn|session id|connection strings?|(?:database|db|connection|redis|valkey|mongo|mongodb|postgres|postgresql|pg|mysql|amqp|rabbitmq|broker|smtp) ur[il]s?|(?:api|access|signing|encryption|master|auth) keys?)(?: hash| digest| value| header)?$/;

function isSecret(key: string, value: unknown): boolean {
  // `accessToken1` and `API_KEY_2` are numbered secrets.
  const words = wordsOf(key.replace(/\d+/g, '_'));
  // `maxTokens: 4096` is a count.
  if (words.at(-1)?.endsWith('tokens') && typeof value !== 'number') return true;
  return (
    secrecyOf(key) === 'certain' ||
    SECRET_ANYWHERE.test(words.join('')) ||
    SECRET_AT_END.test(words.join(' '))
  );
}

const isSentence = (value: unknown): boolean =>
  typeof value === 'string' && /^(?:required|invalid|missing)$|\p{L} +\p{L}/iu.test(value);

/** Also a code such as `tooShort`, or a language without spaces. Hashes and tokens have digits. */
const isWording = (value: unknown): boolean =>
  isSentence(value) ||
  (typeof value === 'string' && /^[\p{L}\p{P}]+$|[^\P{L}\p{ASCII}]/u.test(value));

/** `'too short'`, `['too short']`, `{ minLength: 'too short' }` or `{ _errors: ['too short'] }`. */
function isMessage(value: unknown, isLeaf: (value: unknown) => boolean): boolean {
  if (typeof value !== 'object' || value === null) return isLeaf(value);
  return Object.values(value).every((inner) => isMessage(inner, isLeaf));
}

const WHERE_ONLY_MESSAGES_GO = /^(?:issues|violations|validation)$|errors$/i;
const WHERE_MESSAGES_GO =
  /^$|^(?:messages?|details?|issues|violations|validation|fields)$|errors?$/i;

/**
 * Replaces the value of each key that names a secret, and each URL that holds a password.
 * `argumentNames` is given for a validation
 * error, where `{ errors: { password: 'too short' } }` speaks of the agent's own argument.
 */
export function redactSecrets(body: unknown, argumentNames?: ReadonlySet<string>): unknown {
  const isArgument = (key: string): boolean => argumentNames?.has(key.split('.').at(-1)!) ?? false;

  const visit = (value: unknown, parentKey: string): unknown => {
    if (Array.isArray(value)) return value.map((item) => visit(item, parentKey));
    if (typeof value === 'string')
      return URL_WITH_PASSWORD.test(value) ? REDACTED : redactText(value);
    if (!isRecord(value)) return value;
    const isLeaf = WHERE_ONLY_MESSAGES_GO.test(parentKey) ? isWording : isSentence;
    // class-validator's own errors, by the name of the rule, such as `isStrongPassword`.
    if (argumentNames && parentKey === 'constraints' && isMessage(value, isSentence)) return value;
    const holdsMessages = WHERE_MESSAGES_GO.test(parentKey) || isArgument(parentKey);
    // A stored record has fields that are no message, such as its id.
    const isReport = holdsMessages && (parentKey === '' || isMessage(value, isLeaf));
    const isSecretPair = Object.entries(value).some(
      ([key, name]) => isPairName(key) && typeof name === 'string' && secrecyOf(name),
    );
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => {
        if (isSecretPair && isPairValue(key)) return [key, REDACTED];
        if (!isSecret(key, item)) return [key, visit(item, key)];
        return [key, isReport && isArgument(key) && isMessage(item, isLeaf) ? item : REDACTED];
      }),
    );
  };
  return visit(body, '');
}

/** Every property name in a tool's input schema, at any depth. */
export function propertyNamesOf(schema: unknown, names = new Set<string>()): Set<string> {
  if (typeof schema !== 'object' || schema === null) return names;
  if (isRecord(schema) && isRecord(schema.properties)) {
    for (const name of Object.keys(schema.properties)) names.add(name);
  }
  for (const child of Object.values(schema)) propertyNamesOf(child, names);
  return names;
}
