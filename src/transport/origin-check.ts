import type { IncomingHttpHeaders } from 'node:http';
import { Failure } from '../common/failure.js';
import { isLoopback } from '../common/is-loopback.js';
import type { Settings } from '../options/settings.js';

// Any web page can send `Origin: null`, from a sandboxed frame or with no referrer.
const NULL_ORIGIN = Failure.refusal(
  403,
  'The Origin "null" passes only without cookies, and with a Host that is loopback, in `allowedHosts` or that of `publicUrl`.',
);

const stripPort = (host: string): string => host.replace(/:\d*$/, '');
// Not `URL.origin`, which is "null" for the scheme of a browser extension.
function parseOrigin(url: string): string {
  const { protocol, host } = new URL(url);
  return `${protocol}//${host}`;
}

/**
 * Checks Origin and Host, so that a web page cannot use a visitor's cookies or private network. An
 * Origin that equals the Host is not enough: a DNS rebinding page sends exactly that.
 */
export function checkOrigin(headers: IncomingHttpHeaders, settings: Settings): Failure | undefined {
  const { allowedHosts } = settings;
  const { origin } = headers;
  if (origin === undefined && !allowedHosts) return undefined;

  const host = String(headers.host ?? headers[':authority'] ?? '').toLowerCase();
  const isListed = allowedHosts?.some((one) => [host, stripPort(host)].includes(one.toLowerCase()));
  if (isListed === false) return Failure.refusal(403, 'This Host is not in `allowedHosts`.');

  const ownHost = isListed || isLoopback(stripPort(host)) ? host : undefined;
  if (origin === 'null') {
    const { publicUrl } = settings;
    const isOwn = ownHost || (publicUrl && new URL(publicUrl).hostname === stripPort(host));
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
  if (url.host === ownHost || (publicUrl && parseOrigin(publicUrl) === url.origin)) return true;
  return isAllowedOrigin(origin, settings);
}

/** Whether `allowedOrigins` allows this origin. The origin `null` is never allowed. */
export function isAllowedOrigin(origin: string, { allowedOrigins = [] }: Settings): boolean {
  if (!URL.canParse(origin)) return false;
  const own = parseOrigin(origin);
  if (typeof allowedOrigins === 'function') return allowedOrigins(own) === true;
  return (
    allowedOrigins === '*' ||
    allowedOrigins.some((one) => URL.canParse(one) && parseOrigin(one) === own)
  );
}
