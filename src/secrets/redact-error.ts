import { REDACTED } from '../common/markers.js';
import { isRecord } from '../common/objects.js';
import { splitName } from '../common/text.js';
import { redactText } from './redact-text.js';
import { isPairName, isPairValue, classifySecretKey, isSecretFlag } from './secret-names.js';
import { isSecretValue, URL_WITH_PASSWORD } from './secret-values.js';

// An error's body may hold anything by accident, so it is redacted more widely than a result.

const SECRET_ANYWHERE = /pass(?:word|wd|phrase|code)|secret|credential|apikey|privatekey/;
// `tokenCount` and `cookiePolicy` are no secrets; `accessToken` and `tokenHash` are.
const SECRET_AT_END =
  /(?:^| )(?:pass|pwd|\w*token|jwts?|authorization|cookies?|salt|otps?|pin|cvv|cvc|ssn|dsn|session id|connection strings?|(?:database|db|connection|redis|valkey|mongo|mongodb|postgres|postgresql|pg|mysql|amqp|rabbitmq|broker|smtp) ur[il]s?|(?:api|access|signing|encryption|master|auth) keys?)(?: hash| digest| value| header)?$/;

function isSecret(key: string, value: unknown): boolean {
  // `accessToken1` and `API_KEY_2` are numbered secrets.
  const words = splitName(key.replace(/\d+/g, '_'));
  const secrecy = classifySecretKey(key);
  // `maxTokens: 4096` is a count.
  if (words.at(-1)?.endsWith('tokens') && typeof value !== 'number') return true;
  return (
    secrecy === 'certain' ||
    (typeof value === 'string' && isSecretValue(value, secrecy)) ||
    SECRET_ANYWHERE.test(words.join('')) ||
    SECRET_AT_END.test(words.join(' '))
  );
}

/**
 * As in `['X-Api-Key', '9f8a7b6c']`, or a request's `rawHeaders`. It takes a digit, so that a list
 * of names such as `['password', 'dateOfBirth']` stays.
 */
const followsItsName = (item: unknown, before: unknown): boolean =>
  typeof item === 'string' &&
  typeof before === 'string' &&
  classifySecretKey(before) !== undefined &&
  /\d/.test(item) &&
  isSecretValue(item, 'possible');

const isSentence = (value: unknown): boolean =>
  typeof value === 'string' && /^(?:required|invalid|missing)$|\p{L} +\p{L}/iu.test(value);

/** A sentence, a code such as `tooShort`, or text in a language without spaces. A token has digits. */
const isWording = (value: unknown): boolean =>
  isSentence(value) ||
  (typeof value === 'string' && /^[\p{L}\p{P}]+$|[^\P{L}\p{ASCII}]/u.test(value));

/** `'too short'`, `['too short']`, `{ minLength: 'too short' }` or `{ _errors: ['too short'] }`. */
function isMessage(value: unknown, isLeaf: (value: unknown) => boolean): boolean {
  if (typeof value !== 'object' || value === null) return isLeaf(value);
  return Object.values(value).every((inner) => isMessage(inner, isLeaf));
}

/** Keys that hold nothing but validation messages. */
const WHERE_ONLY_MESSAGES_GO = /^(?:issues|violations|validation)$|errors$/i;
/** Keys that may hold them. The empty key stands for the body itself. */
const WHERE_MESSAGES_GO =
  /^$|^(?:messages?|details?|issues|violations|validation|fields)$|errors?$/i;

/**
 * Redacts the value of each key that names a secret, and each URL that holds a password. Pass
 * `argumentNames` for a validation error, so that a message about an argument, as in `{ errors: {
 * password: 'too short' } }`, is kept.
 */
export function redactSecrets(body: unknown, argumentNames?: ReadonlySet<string>): unknown {
  const isArgument = (key: string): boolean => argumentNames?.has(key.split('.').at(-1)!) ?? false;

  const visit = (value: unknown, parentKey: string): unknown => {
    if (Array.isArray(value))
      return value.map((item, at) =>
        followsItsName(item, value[at - 1]) ? REDACTED : visit(item, parentKey),
      );
    if (typeof value === 'string')
      return URL_WITH_PASSWORD.test(value) ? REDACTED : redactText(value);
    if (!isRecord(value)) return value;
    const isLeaf = WHERE_ONLY_MESSAGES_GO.test(parentKey) ? isWording : isSentence;
    // Keep class-validator's messages, whose keys are rule names such as `isStrongPassword`.
    if (argumentNames && parentKey === 'constraints' && isMessage(value, isSentence)) return value;
    const holdsMessages = WHERE_MESSAGES_GO.test(parentKey) || isArgument(parentKey);
    // Tell a validation report from a stored record, which has other fields, such as an id.
    const isReport = holdsMessages && (parentKey === '' || isMessage(value, isLeaf));
    const isSecretPair = Object.entries(value).some(([key, name]) =>
      typeof name === 'string'
        ? isPairName(key) && classifySecretKey(name)
        : name === true && isSecretFlag(key),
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
export function collectPropertyNames(schema: unknown, names = new Set<string>()): Set<string> {
  if (typeof schema !== 'object' || schema === null) return names;
  if (isRecord(schema) && isRecord(schema.properties)) {
    for (const name of Object.keys(schema.properties)) names.add(name);
  }
  for (const child of Object.values(schema)) collectPropertyNames(child, names);
  return names;
}
