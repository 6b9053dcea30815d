import type { Entry } from '../catalog/catalog.interface.js';
import { mayHoldCredential } from '../common/header-names.js';
import { clip } from '../common/text.js';
import type { AppResponse } from '../dispatch/collect-response.js';
import { redactText } from '../secrets/redact-text.js';
import { isPagingToken } from '../secrets/secret-names.js';

/** By lower-case name. */
export type ResponseHeaders = Readonly<Record<string, string>>;

const MAX_VALUE_LENGTH = 4000;
const ALWAYS =
  /^(?:location|link|content-range|operation-location|(?:x-)?(?:ms-)?retry-after(?:-.*)?)$/;
/** Such as `X-Total-Count`, `X-Next-Page` and `Pagination-Limit`. */
const COUNTS_OR_PAGES =
  /(?:^|-)(?:total|totalcount|totalpages|count|pages?|paging|pagination|cursor|continuation|next|more|offset|truncated)(?:-|$)|^(?:x-)?limit$/;
/** Rate limiters send these with every response. They are passed on only with a 429. */
const RATE_LIMIT = /^(?:x-)?rate-?limit/;

const isCredentialHeader = (name: string): boolean =>
  /cookie|session|csrf|xsrf/.test(name) || (mayHoldCredential(name) && !isPagingToken(name));

/** The response headers that are useful to an agent, or `undefined` if there are none. */
export function readResponseHeaders(
  response: AppResponse,
  { responseHeaders }: Entry,
): ResponseHeaders | undefined {
  let found: Record<string, string> | undefined;
  for (const name of response.headerNames()) {
    const isFact =
      responseHeaders.has(name) ||
      (RATE_LIMIT.test(name)
        ? response.status === 429
        : ALWAYS.test(name) || COUNTS_OR_PAGES.test(name));
    if (!isFact || isCredentialHeader(name)) continue;
    (found ??= {})[name] = [response.header(name)].flat().join(', ');
  }
  return found;
}

/** Whether a header tells how much of a list the response holds, or where the rest is. */
export const isPagingHeader = ([name, value]: [string, string]): boolean =>
  name === 'link'
    ? /\brel="?next/.test(value)
    : name === 'content-range' || COUNTS_OR_PAGES.test(name);

/** Prepares headers for the agent: redacts credentials in their values, and shortens long ones. */
export function maskHeaders(
  headers: ResponseHeaders | undefined,
  { masking }: Entry,
): ResponseHeaders | undefined {
  const mask = ([name, value]: [string, string]): [string, string] => {
    const isRedacted = masking.redactsSecrets && !masking.reveals([name]);
    return [name, clip(isRedacted ? redactText(value) : value, MAX_VALUE_LENGTH)];
  };
  return headers && Object.fromEntries(Object.entries(headers).map(mask));
}

export const describeHeaders = (headers: ResponseHeaders): string =>
  `Response headers: ${Object.entries(headers)
    // A notice that is too long is cut at its end, and a total says more than a long `Link`.
    .sort(([, a], [, b]) => a.length - b.length)
    .map(([name, value]) => `${name}: ${value}`)
    .join(' | ')}`;
