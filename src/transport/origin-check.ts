import type { IncomingHttpHeaders } from 'node:http';
import { Failure } from '../common/failure.js';
import { isLoopback } from '../common/is-loopback.js';
import type { Settings } from '../options/settings.js';

// Any page can get this origin: from a sandboxed frame, or by sending no referrer.
const NULL_ORIGIN = Failure.refusal(
  403,
  'The Origin "null" passes only without cookies, and with a Host that is loopback, in `allowedHosts` or that of `publicUrl`.',
);

const nameOf = (host: string): string => host.replace(/:\d*$/, '');
// Not `URL.origin`, which is "null" for the scheme of a browser extension.
function originOf(url: string): string {
  const { protocol, host } = new URL(url);
  return `${protocol}//${host}`;
}

/**
 * Keeps web pages from using a visitor's network position or cookies. An Origin that merely equals
 * the Host proves nothing: that is what a DNS rebinding page sends.
 */
export function checkOrigin(headers: IncomingHttpHeaders, settings: Settings): Failure | undefined {
  const { allowedHosts } = settings;
  const { origin } = headers;
  if (origin === undefined && !allowedHosts) return undefined;

  const host = String(headers.host ?? headers[':authority'] ?? '').toLowerCase();
  const isListed = allowedHosts?.some((one) => [host, nameOf(host)].includes(one.toLowerCase()));
  if (isListed === false) return Failure.refusal(403, 'This Host is not in `allowedHosts`.');

  const ownHost = isListed || isLoopback(nameOf(host)) ? host : undefined;
  if (origin === 'null') {
    const { publicUrl } = settings;
    const isOwn = ownHost || (publicUrl && new URL(publicUrl).hostname === nameOf(host));
    return isOwn && headers.cookie === undefined ? undefined : NULL_ORIGIN;
  }
  if (origin === undefined || isAllowed(origin, ownHost, settings)) return undefined;
  return Failure.refusal(403, 'This Origin is not in `allowedOrigins`.');
}

function isAllowed(origin: string, ownHost: string | undefined, settings: Settings): boolean {
  if (!URL.canParse(origin)) return false;
  const url = new URL(origin);
  // A desktop app's own scheme, which no web page can have.
  if (url.protocol !== 'http:' && url.protocol !== 'https:') return true;

  const { publicUrl } = settings;
  if (url.host === ownHost || (publicUrl && originOf(publicUrl) === url.origin)) return true;
  return isAllowedOrigin(origin, settings);
}

/** Whether `allowedOrigins` names this origin. It never names `null`. */
export function isAllowedOrigin(origin: string, { allowedOrigins = [] }: Settings): boolean {
  if (!URL.canParse(origin)) return false;
  const own = originOf(origin);
  if (typeof allowedOrigins === 'function') return allowedOrigins(own) === true;
  return (
    allowedOrigins === '*' ||
    allowedOrigins.some((one) => URL.canParse(one) && originOf(one) === own)
  );
}
