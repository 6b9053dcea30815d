import type { IncomingMessage, Server, ServerResponse } from 'node:http';
import {
  buildResourceMetadata,
  toMetadataPath,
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

const listMetadataPaths = ({ path, publicUrl }: Settings): string[] =>
  [path, ...(publicUrl ? [new URL(publicUrl).pathname] : [])].map(toMetadataPath);

function findMetadata(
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
      : all.filter((one) => listMetadataPaths(one).includes(path));
  // A proxy may give several servers the same path, each on a host of its own.
  const settings =
    served.find(
      ({ publicUrl }) =>
        publicUrl && new URL(publicUrl).hostname === withoutPort(request.hostname).toLowerCase(),
    ) ??
    served.find((one) => toMetadataPath(one.path) === path) ??
    served[0];
  return settings && buildResourceMetadata(settings, request);
}

/** Middleware that serves RFC 9728 metadata. It is installed ahead of the app's own. */
export function serveOAuthMetadata(
  endpoints: () => readonly Endpoint[],
): (request: IncomingMessage, response: ServerResponse, next: () => void) => void {
  return (request, response, next) => {
    const metadata = findMetadata(request, endpoints);
    if (!metadata) return next();

    // Set the headers one by one: a serverless mock response misses those given to writeHead().
    allowEveryOrigin(response);
    const isPreflight = request.method === 'OPTIONS';
    response.statusCode = isPreflight ? 204 : 200;
    if (!isPreflight) response.setHeader('content-type', 'application/json');
    response.end(isPreflight ? undefined : JSON.stringify(metadata));
  };
}

/**
 * Adds the CORS headers early. On Fastify, the app's CORS plugin answers a preflight before any
 * middleware runs, and keeps headers that are already set.
 */
export function allowMetadataPreflight(server: Server, endpoints: () => readonly Endpoint[]): void {
  server.prependListener('request', (request, response) => {
    if (request.method === 'OPTIONS' && findMetadata(request, endpoints))
      allowEveryOrigin(response);
  });
}
