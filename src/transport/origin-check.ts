import type { IncomingHttpHeaders } from 'node:http';
import { Refusal } from '../common/refusal.js';
import type { Settings } from '../options/settings.js';

const LOOPBACK = /^(?:localhost|127(?:\.\d{1,3}){3}|\[::1\])$/;

const nameOf = (host: string): string => host.replace(/:\d*$/, '');
const originOf = (url: string): string => new URL(url).origin;

/**
 * Keeps web pages from using a visitor's network position or cookies. An Origin that merely equals
 * the Host proves nothing: that is what a DNS rebinding page sends.
 */
export function checkOrigin(headers: IncomingHttpHeaders, settings: Settings): Refusal | undefined {
  const { allowedHosts } = settings;
  const { origin } = headers;
  if (origin === undefined && !allowedHosts) return undefined;

  const host = String(headers.host ?? headers[':authority'] ?? '').toLowerCase();
  const isListed = allowedHosts?.some((one) => [host, nameOf(host)].includes(one.toLowerCase()));
  if (isListed === false) return new Refusal(403, 'This Host is not in `allowedHosts`.');

  const ownHost = isListed || LOOPBACK.test(nameOf(host)) ? host : undefined;
  if (origin === undefined || isAllowed(origin, headers, ownHost, settings)) return undefined;
  return new Refusal(403, 'This Origin is not in `allowedOrigins`.');
}

function isAllowed(
  origin: string,
  headers: IncomingHttpHeaders,
  ownHost: string | undefined,
  { allowedOrigins = [], publicUrl }: Settings,
): boolean {
  // Any page can get this origin, from a sandboxed frame.
  if (origin === 'null') return headers.cookie === undefined;
  if (!URL.canParse(origin)) return false;
  const url = new URL(origin);
  // A desktop app's own scheme, which no web page can have.
  if (url.protocol !== 'http:' && url.protocol !== 'https:') return true;

  if (url.host === ownHost || (publicUrl && originOf(publicUrl) === url.origin)) return true;
  if (typeof allowedOrigins === 'function') return allowedOrigins(url.origin) === true;
  return (
    allowedOrigins === '*' ||
    allowedOrigins.some((one) => URL.canParse(one) && originOf(one) === url.origin)
  );
}
