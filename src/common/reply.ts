import type { ServerResponse } from 'node:http';
import { pipeline, Readable } from 'node:stream';
import type { Failure } from './failure.js';

/** An HTTP response that any adapter can send. */
export interface Reply {
  readonly status: number;
  readonly headers: Readonly<Record<string, string>>;
  readonly body?: Buffer | Readable;
}

export function jsonReply(
  status: number,
  json: string | Buffer,
  headers?: Readonly<Record<string, string>>,
): Reply {
  const body = typeof json === 'string' ? Buffer.from(json) : json;
  return {
    status,
    headers: {
      'content-type': 'application/json',
      'content-length': String(body.length),
      ...headers,
    },
    body,
  };
}

export function refusalReply(failure: Failure, request?: unknown): Reply {
  const json = JSON.stringify(failure.toRpcResponse(request));
  return jsonReply(failure.status, json, failure.refusal?.headers);
}

/** Writes a reply to Node's own response. */
export function sendReply(response: ServerResponse, { status, headers, body }: Reply): void {
  const isStream = body instanceof Readable;
  // Middleware, such as a timeout, may have answered in the meantime.
  if (response.headersSent) {
    if (isStream) body.destroy();
    return;
  }
  // Written for serverless mock responses too. They miss headers given to writeHead(), and their
  // write() returns `undefined`, which only pipe() does not mistake for backpressure.
  response.statusCode = status;
  for (const name in headers) response.setHeader(name, headers[name]!);
  // Ignore errors: they mean that the client has left, or that we are closing its connection.
  if (isStream) pipeline(body, response, () => {});
  else response.end(body);
}
