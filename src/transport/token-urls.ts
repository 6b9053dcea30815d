// Upload and download URLs, such as `/mcp/uploads/<token>`. The token is their only credential, so
// they are answered before the app's middleware can ask for another, or read the body.

import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from 'node:http';
import { Failure } from '../common/failure.js';
import { logError } from '../common/log-error.js';
import { findDispatch } from '../dispatch/dispatch.js';
import type { Platform } from '../platforms/platform.interface.js';

export interface TokenEndpoint {
  /** The path before the token, such as `/mcp/uploads/`. */
  readonly prefix: string;
  /**
   * Tests the rest of the path. It should accept a miscopied token, so that the agent gets our
   * explanation, and reject the app's own paths, which then go on to the app.
   */
  readonly tokenPattern: RegExp;
  /** Sent with each refusal. */
  readonly refusalHeaders?: OutgoingHttpHeaders;
  /** Writes the response, or returns the refusal to send. It rejects if the store fails. */
  serve(
    token: string,
    request: IncomingMessage,
    response: ServerResponse,
  ): Promise<Failure | undefined>;
}

const STORE_FAILED = Failure.refusal(503, 'The file store is not available. Try again later.');

export function mountTokenEndpoint(platform: Platform, endpoint: TokenEndpoint): void {
  const { prefix, tokenPattern, refusalHeaders } = endpoint;
  const readToken = ({ url = '' }: IncomingMessage): string =>
    url.startsWith(prefix) ? url.slice(prefix.length).split('?', 1)[0]! : '';

  async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const refusal = await endpoint.serve(readToken(request), request, response).catch((error) => {
      logError(`The store failed a request to ${prefix}`, error);
      return STORE_FAILED;
    });
    // Discard the rest of the body, so that a client that is still sending gets the response.
    request.resume();
    if (!refusal) return;
    const headers = { ...refusalHeaders, ...refusal.refusal?.headers };
    sendJson(response, refusal.status, { error: refusal.message }, headers);
  }

  platform.answerFirst(
    // A tool's in-process request is always meant for the app's route.
    (request) => tokenPattern.test(readToken(request)) && !findDispatch(request),
    (request, response) => void answer(request, response),
  );
}

export function sendJson(
  response: ServerResponse,
  status: number,
  body: object,
  headers?: OutgoingHttpHeaders,
): void {
  response.statusCode = status;
  for (const [name, value] of Object.entries({ 'content-type': 'application/json', ...headers }))
    response.setHeader(name, value);
  response.end(JSON.stringify(body));
}
