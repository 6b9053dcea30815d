import type { ServerResponse } from 'node:http';
import { logError } from '../common/log-error.js';
import { sendReply } from '../common/reply.js';
import type { Settings } from '../options/settings.js';
import { matchesPath, type EarlyRequest, type Platform } from '../platforms/platform.interface.js';
import type { Endpoint } from './endpoint.js';
import { isAllowedOrigin } from './origin-check.js';

/** `appMiddleware: false`: answers the endpoint's requests before the app sees them. */
export function serveAheadOfApp(platform: Platform, endpoint: Endpoint): void {
  const { settings } = endpoint.server;
  const serve = async (request: EarlyRequest, response: ServerResponse): Promise<void> => {
    if (settings.allowedOrigins) addCorsHeaders(request, response, settings);
    if (request.method === 'OPTIONS') return sendReply(response, { status: 204, headers: {} });
    const exchange = endpoint.open(request, response);
    if (request.method === 'POST') await endpoint.read(exchange, request);
    sendReply(response, await endpoint.answer(exchange, request, response));
  };
  platform.answerFirst(
    (request) => matchesPath(request.url!, endpoint.path),
    (request, response) =>
      void serve(request, response).catch((error: unknown) => {
        logError(`The MCP server "${settings.id}" failed`, error);
        sendReply(response, { status: 500, headers: {} });
      }),
  );
}

/**
 * Adds CORS headers, because the app's own CORS never sees these requests. Cookies are not allowed.
 */
function addCorsHeaders(
  { method, headers }: EarlyRequest,
  response: ServerResponse,
  settings: Settings,
): void {
  response.setHeader('vary', 'Origin');
  if (headers.origin === undefined || !isAllowedOrigin(headers.origin, settings)) return;
  response.setHeader('access-control-allow-origin', headers.origin);
  if (method !== 'OPTIONS') {
    const exposed = 'WWW-Authenticate, Mcp-Session-Id, Retry-After';
    return void response.setHeader('access-control-expose-headers', exposed);
  }
  response.setHeader('access-control-allow-methods', 'GET, POST, DELETE');
  // Echo the requested headers, because `*` does not cover Authorization.
  const asked = headers['access-control-request-headers'];
  if (asked) response.setHeader('access-control-allow-headers', asked);
  response.setHeader('access-control-max-age', '600');
}
