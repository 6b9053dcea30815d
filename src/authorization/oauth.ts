import type { IncomingHttpHeaders } from 'node:http';
import { isLoopback } from '../common/is-loopback.js';
import type { Settings } from '../options/settings.js';

export const WELL_KNOWN = '/.well-known/oauth-protected-resource';

/** `protocol` and `hostname` come from the adapter, which applies the app's trust-proxy setting. */
interface AddressedRequest {
  readonly headers: IncomingHttpHeaders;
  readonly protocol?: string;
  readonly hostname?: string;
  readonly socket?: object & { readonly encrypted?: boolean };
}

/** Fastify 4's `hostname` has the port. */
export const withoutPort = (host = ''): string => host.replace(/:\d+$/, '');

/**
 * Uses the caller's own name for loopback. An MCP host refuses metadata that says `127.0.0.1` if
 * its user typed `localhost`, and the reverse.
 */
function withOwnLoopbackName(publicUrl: string, host = ''): string {
  const url = new URL(publicUrl);
  const name = withoutPort(host);
  const isAlias =
    isLoopback(url.hostname) && isLoopback(name) && host === url.host.replace(url.hostname, name);
  return isAlias ? publicUrl.replace(url.hostname, name) : publicUrl;
}

/** The endpoint's URL as the caller sees it. */
export function getResourceUrl(
  { publicUrl, path, login }: Settings,
  { headers, protocol, hostname, socket }: AddressedRequest,
): string {
  if (publicUrl) return login ? withOwnLoopbackName(publicUrl, headers.host) : publicUrl;
  // Not every adapter reports the port, so take it from the header that holds `hostname`.
  const direct = headers.host ?? headers[':authority'];
  const forwarded = String(headers['x-forwarded-host'] ?? '').split(',');
  // If both hold it, prefer the proxy's when it is trusted, as https on a plain socket shows.
  const isProxied = protocol === 'https' && !socket?.encrypted;
  const hosts = isProxied ? [...forwarded, direct] : [direct, ...forwarded];
  const host = hosts
    .map((one) => String(one).trim())
    .find((one) => one === hostname || withoutPort(one) === hostname);
  const origin = `${protocol === 'https' ? 'https' : 'http'}://${host}`;
  const isPlain = host !== undefined && /^[\w.:[\]-]+$/.test(host) && URL.canParse(origin);
  return (isPlain ? new URL(origin).origin : 'http://localhost') + path;
}

/** RFC 9728 puts the well-known name between the origin and the resource's path. */
export const toMetadataPath = (path: string): string => WELL_KNOWN + path.replace(/\/$/, '');

export function buildResourceMetadata(
  settings: Settings,
  request: AddressedRequest,
): object | undefined {
  const { oauth } = settings;
  if (!oauth || !('authorizationServers' in oauth) || !oauth.authorizationServers) return undefined;
  return {
    resource: getResourceUrl(settings, request),
    resource_name: settings.title ?? settings.name,
    authorization_servers: oauth.authorizationServers,
    scopes_supported: oauth.scopes,
    bearer_methods_supported: ['header'],
  };
}

/** The `WWW-Authenticate` value for a 401, or for a 403 that names the scopes needed. */
export function buildChallenge(
  settings: Settings,
  request: AddressedRequest,
  needed?: readonly string[],
): string {
  const { oauth } = settings;
  let metadata = oauth && 'resourceMetadata' in oauth ? oauth.resourceMetadata : undefined;
  if (oauth && !metadata) {
    const { origin, pathname } = new URL(getResourceUrl(settings, request));
    metadata = origin + toMetadataPath(pathname);
  }
  const parameters = Object.entries({
    error: needed
      ? 'insufficient_scope'
      : oauth && request.headers.authorization && 'invalid_token',
    resource_metadata: metadata && new URL(metadata).href,
    scope: (needed ?? oauth?.scopes)?.join(' '),
  }).flatMap(([name, value]) => (value ? `${name}="${value}"` : []));
  // RFC 6750 wants at least one parameter.
  return `Bearer ${parameters.join(', ') || 'realm="mcp"'}`;
}
