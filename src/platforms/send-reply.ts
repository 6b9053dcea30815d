import type { ServerResponse } from 'node:http';
import { pipeline, Readable } from 'node:stream';
import type { Reply } from '../common/reply.js';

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
