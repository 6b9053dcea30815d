import { REDACTED } from '../common/markers.js';
import { classifySecretKey } from './secret-names.js';
import {
  isCredentialByItself,
  isSecretValue,
  KNOWN_CREDENTIAL,
  looksLikeCredential,
} from './secret-values.js';

const URL_PASSWORD = /(:\/\/[^\s/:@]{0,200}:)[^\s/"']{1,500}@/g;
const KNOWN = new RegExp(`(?<![\\w-])(?:${KNOWN_CREDENTIAL.source})`, 'g');
const AUTHORIZATION = /\b(Bearer|Basic) ([\w.~+/-]{7,}[\w~+/=-]=?)/g;

// Each of these matches a name and what joins it to its value. It only looks ahead at the value, so
// that a secret inside a harmless value, as in `url=https://maps.example?api_key=…`, is found too.

const PARAMETER = /(?<![\w.-])(?<name>[\w.-]{1,60})=(?=(?<value>[^\s&#;"'<>]{1,4000}))/g;
/** `"key": "value"` or `key='value'`, also with the escaped quotes of nested JSON. */
const QUOTED_MEMBER =
  /(?<![\w-])(?<name>[\w-]{1,60})\\{0,8}["']?\s{0,4}[:=]\s{0,4}(?<quote>\\{0,8}["'])(?!\k<quote>)(?=(?<value>.{1,4000}?)\k<quote>(?:[\s,;/>)}\]]|$))/g;
/** `X-Api-Key: value`, as in a dump of a request. */
const HEADER_LINE = /(?<![\w-])(?<name>[\w-]{1,60}): (?=(?<value>[^\s,"'\\[{]{6,4000}))/g;
const XML_ELEMENT = /<(?:\w{1,20}:)?(?<name>[\w-]{1,60})>(?=(?<value>[^<]{1,4000})<\/)/g;
/** A line of a `.env` file. */
const VARIABLE = /^(?:export )?(?<name>[A-Z][A-Z\d_]{0,60})=(?=(?<value>.+))/gm;

/** Names that mean a credential only as a query parameter. `?key=PROJ-123` is too short for one. */
const URL_ONLY = /^(?:key|sig|signature|auth|appid)$/i;
const MIN_URL_KEY_LENGTH = 10;

type IsSecret = (name: string, value: string) => boolean;

const isNamedSecret: IsSecret = (name, value) => isSecretValue(value, classifySecretKey(name));

const isSecretParameter: IsSecret = (name, value) =>
  isNamedSecret(name, value) ||
  (URL_ONLY.test(name) && value.length >= MIN_URL_KEY_LENGTH && looksLikeCredential(value));

/** The value decides, since `password: required` is a message. */
const isSecretHeader: IsSecret = (name, value) =>
  classifySecretKey(name) !== undefined && /\d/.test(value) && looksLikeCredential(value);

function redactValues(text: string, pattern: RegExp, isSecret: IsSecret): string {
  let redacted = '';
  let copiedTo = 0;
  for (const { 0: lead, index, groups } of text.matchAll(pattern)) {
    const { name, value } = groups as { name: string; value: string };
    if (index < copiedTo || !isSecret(name, value)) continue;
    redacted += text.slice(copiedTo, index + lead.length) + REDACTED;
    copiedTo = index + lead.length + value.length;
  }
  return redacted + text.slice(copiedTo);
}

/** Tells a header's value from a sentence, such as "Upgrade your Basic subscription". */
function redactAuthorization(whole: string, scheme: string, value: string): string {
  const isCredential =
    looksLikeCredential(value) ||
    /[\d_]/.test(value) ||
    (scheme === 'Basic' && /^[ -~]+:[ -~]*$/.test(Buffer.from(value, 'base64').toString()));
  return isCredential ? `${scheme} ${REDACTED}` : whole;
}

/** Redacts the credentials inside a text, such as the URL or the body of a request that failed. */
export function redactText(text: string): string {
  let redacted = text
    .replace(URL_PASSWORD, `$1${REDACTED}@`)
    .replace(KNOWN, REDACTED)
    .replace(AUTHORIZATION, redactAuthorization);
  redacted = redactValues(redacted, PARAMETER, isSecretParameter);
  redacted = redactValues(redacted, QUOTED_MEMBER, isNamedSecret);
  redacted = redactValues(redacted, HEADER_LINE, isSecretHeader);
  return redactValues(redacted, XML_ELEMENT, isNamedSecret);
}

const IS_URL = /^(?:[a-z][\w+.:-]{0,30}:\/)?\/\S*$/i;
const IS_ENVIRONMENT = /^(?:#.*\r?\n|\r?\n){0,20}(?:export )?[A-Z][A-Z\d_]*=/;

/**
 * Redacts the credentials in a value that is a URL or a list of environment variables. Prose stays
 * as it is, and so does a signed link, whose `token` or `signature` is what makes it work.
 */
export function redactSetting(text: string): string {
  if (IS_URL.test(text))
    return redactValues(
      text,
      PARAMETER,
      (name, value) => classifySecretKey(name) === 'certain' && isSecretValue(value, 'certain'),
    );
  if (!IS_ENVIRONMENT.test(text)) return text;
  return redactValues(text, VARIABLE, (name, quoted) => {
    const value = quoted.replace(/^["']|["']$/g, '');
    return isNamedSecret(name, value) || isCredentialByItself(value);
  });
}
