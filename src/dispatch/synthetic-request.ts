import { IncomingMessage, ServerResponse, type IncomingHttpHeaders } from 'node:http';
import type { Socket } from 'node:net';
import type { MessageClasses } from '../platforms/platform.interface.js';
import type { SyntheticSocket } from './synthetic-socket.js';

export interface RequestParts {
  readonly method: string;
  readonly url: string;
  readonly headers: IncomingHttpHeaders;
  /** Sent as JSON, unless `headers` has another Content-Type. */
  readonly body: string | Uint8Array | undefined;
}

export interface ResponseListener {
  /** Called once the status and the headers are final. */
  head?(response: ServerResponse): void;
  data(chunk: string | Uint8Array, response: ServerResponse): void;
  /** Called once. `finished` is false when the response broke off. */
  end(finished: boolean, response: ServerResponse): void;
}

export const NODE_CLASSES: MessageClasses = { Request: IncomingMessage, Response: ServerResponse };

/**
 * Creates a request and a response as Node's HTTP server would, from Node's own classes. The mock
 * objects of request-injection libraries change Express's prototypes and normalise `..` in paths.
 */
export function createSyntheticRequest(
  classes: MessageClasses,
  socket: SyntheticSocket,
  { method, url, headers, body }: RequestParts,
  listener: ResponseListener,
): { request: IncomingMessage; response: ServerResponse } {
  const request = new classes.Request(socket as unknown as Socket);
  if (body !== undefined) {
    const bytes = typeof body === 'string' ? Buffer.from(body) : body;
    headers['content-type'] ??= 'application/json';
    headers['content-length'] = String(bytes.length);
    request.push(bytes);
  }
  request.push(null);
  request.method = method;
  request.url = url;
  request.httpVersion = '1.1';
  request.httpVersionMajor = request.httpVersionMinor = 1;
  request.complete = true;
  setHeaders(request, headers);

  const response = new classes.Response(request);
  response.assignSocket(socket as unknown as Socket);
  // Node makes the headers given to writeHead() readable only if setHeader() was called before.
  response.setHeader('x', '').removeHeader('x');
  tapResponse(request, response, listener);
  return { request, response };
}

function setHeaders(request: IncomingMessage, headers: IncomingHttpHeaders): void {
  const distinct: Record<string, string[]> = Object.create(null);
  for (const name in headers) {
    const value = headers[name];
    if (value === undefined) continue;
    distinct[name] = Array.isArray(value) ? value : [value];
    for (const one of distinct[name]) request.rawHeaders.push(name, one);
  }
  request.headers = headers;
  request.headersDistinct = distinct;
}

/**
 * Reports the response's body and its end to the listener, and then drops the listener. A request
 * can live long (Nest 12 keeps each until a full garbage collection), and through the listener it
 * would keep the response's bytes and the waiting caller in memory.
 */
function tapResponse(
  request: IncomingMessage,
  response: ServerResponse,
  listener: ResponseListener | undefined,
): void {
  const { socket } = request;
  const tap = <Result>(method: 'write' | 'end') =>
    function (this: ServerResponse, ...args: unknown[]): Result {
      const [chunk, encoding] = args;
      const open = !this.writableEnded && !this.destroyed;
      const result: Result = Object.getPrototypeOf(this)[method].apply(this, args);
      if (!open || !chunk || typeof chunk === 'function') return result;
      const isEncoded = typeof chunk === 'string' && typeof encoding === 'string';
      listener?.data(
        isEncoded ? Buffer.from(chunk, encoding as BufferEncoding) : (chunk as string),
        this,
      );
      return result;
    };
  // Set as own properties, because adapters replace the prototype. Middleware that wraps these
  // methods, such as compression, runs before them.
  response.write = tap('write');
  response.end = tap('end');
  response.writeHead = function (this: ServerResponse, ...args: unknown[]) {
    Object.getPrototypeOf(this).writeHead.apply(this, args);
    listener?.head?.(this);
    return this;
  };

  const end = (finished: boolean): void => {
    const told = listener;
    if (!told) return;
    listener = undefined;
    told.end(finished, response);
    if (finished) request.resume();
    else request.destroy();
    // Wait a tick: a socket destroyed during its last write creates an error that nobody reads.
    process.nextTick(() => socket.destroy());
  };
  const breakOff = (): void => end(false);
  response.on('finish', () => end(true));
  socket.on('close', breakOff).on('error', breakOff);
}
