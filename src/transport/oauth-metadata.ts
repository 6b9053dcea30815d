import type { IncomingMessage, Server, ServerResponse } from 'node:http';
import {
  buildResourceMetadata,
  metadataPathOf,
  WELL_KNOWN,
  withoutPort,
} from '../authorization/oauth.js';
import type { Settings } from '../options/settings.js';
import type { Endpoint } from './endpoint.js';

function allowEveryOrigin(response: ServerResponse): void {
  response.setHeader('access-control-allow-origin', '*');
  response.setHeader('access-control-allow-methods', 'GET, HEAD, OPTIONS');
  response.setHeader('access-control-allow-headers', '*');
}

const pathsOf = ({ path, publicUrl }: Settings): string[] =>
  [path, ...(publicUrl ? [new URL(publicUrl).pathname] : [])].map(metadataPathOf);

function metadataFor(
  request: IncomingMessage & { readonly hostname?: string },
  endpoints: () => readonly Endpoint[],
): object | undefined {
  const { url = '', method = '' } = request;
  if (!url.startsWith(WELL_KNOWN) || !['GET', 'HEAD', 'OPTIONS'].includes(method)) return undefined;

  const path = url.replace(/\/?(?:\?.*)?$/s, '');
  const all = endpoints().map(({ server }) => server.settings);
  const served =
    path === WELL_KNOWN && all.length === 1
      ? all
      : all.filter((one) => pathsOf(one).includes(path));
  // A proxy may give several servers the same path, each on a host of its own.
  const settings =
    served.find(
      ({ publicUrl }) =>
        publicUrl && new URL(publicUrl).hostname === withoutPort(request.hostname).toLowerCase(),
    ) ??
    served.find((one) => metadataPathOf(one.path) === path) ??
    served[0];
  return settings && buildResourceMetadata(settings, request);
}

/** Middleware that serves RFC 9728 metadata. It is installed ahead of the app's own. */
export function serveOAuthMetadata(
  endpoints: () => readonly Endpoint[],
): (request: IncomingMessage, response: ServerResponse, next: () => void) => void {
  return (request, response, next) => {
    const metadata = metadataFor(request, endpoints);
    if (!metadata) return next();

    // One by one: a serverless host's stand-in does not see the headers given to writeHead().
    allowEveryOrigin(response);
    const isPreflight = request.method === 'OPTIONS';
    response.statusCode = isPreflight ? 204 : 200;
    if (!isPreflight) response.setHeader('content-type', 'application/json');
    response.end(isPreflight ? undefined : JSON.stringify(metadata));
  };
}

/** On Fastify the app's CORS answers a preflight before any middleware, and keeps these headers. */
export function allowMetadataPreflight(server: Server, endpoints: () => readonly Endpoint[]): void {
  server.prependListener('request', (request, response) => {
    if (request.method === 'OPTIONS' && metadataFor(request, endpoints)) allowEveryOrigin(response);
  });
}
