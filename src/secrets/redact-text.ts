import { REDACTED } from '../common/markers.js';
import { looksLikeCredential, classifySecretKey } from './secret-names.js';

const URL_PASSWORD = /(:\/\/[^\s/:@]{0,200}:)[^\s/@]{1,500}@/g;
const QUERY_PARAMETER = /(?<![\w.-])([\w.-]{1,60})=([^\s&#;"'<>]+)/g;
/**
 * Matches `"key": "value"`, also with the escaped quotes of nested JSON or `util.inspect`'s quotes.
 */
const QUOTED_MEMBER =
  /(?<![\w-])([\w-]{1,60})(\\*["']?\s{0,4}:\s{0,4}(\\*["']))(.{1,4000}?)(?=\3(?:[\s,}\]]|$))/g;
const AUTHORIZATION = /\b(Bearer|Basic) (?=[\w.~+/-]*[\d=_.])[\w.~+/=-]{8,}/g;
/** Names that mean a credential only as a query parameter. */
const URL_ONLY = /^(?:key|sig|signature|auth|appid)$/i;

function isCredential(name: string, value: string): boolean {
  const secrecy = classifySecretKey(name);
  return secrecy === 'certain' || (secrecy === 'possible' && looksLikeCredential(value));
}

/** Redacts the credentials inside a text, such as the URL or the body of a request that failed. */
export function redactText(text: string): string {
  return text
    .replace(URL_PASSWORD, `$1${REDACTED}@`)
    .replace(QUERY_PARAMETER, (whole, name: string, value: string) =>
      isCredential(name, value) || (URL_ONLY.test(name) && looksLikeCredential(value))
        ? `${name}=${REDACTED}`
        : whole,
    )
    .replace(QUOTED_MEMBER, (whole, name: string, joint: string, _quote, value: string) =>
      isCredential(name, value) ? name + joint + REDACTED : whole,
    )
    .replace(AUTHORIZATION, `$1 ${REDACTED}`);
}
