import type { ServerResponse } from 'node:http';
import { pipeline, Readable } from 'node:stream';
import type { Failure } from './failure.js';

/** An HTTP response, for whichever adapter to send. */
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
  // A serverless host's stand-in does not see the headers given to writeHead(), and its write()
  // returns nothing, which only a piped stream does not take for back-pressure.
  response.statusCode = status;
  for (const name in headers) response.setHeader(name, headers[name]!);
  // It fails only when the client has gone, or is being hung up on.
  if (isStream) pipeline(body, response, () => {});
  else response.end(body);
}
