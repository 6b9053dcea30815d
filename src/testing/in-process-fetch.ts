import type { ServerResponse } from 'node:http';
import type { Dispatcher } from '../dispatch/dispatcher.js';
import type { Peer, SyntheticSocket } from '../dispatch/synthetic-socket.js';

const BODILESS = new Set([204, 205, 304]);

function listHeaders(response: ServerResponse): [string, string][] {
  return Object.entries(response.getHeaders()).flatMap(([name, value]) =>
    [value ?? []].flat().map((one): [string, string] => [name, String(one)]),
  );
}

/**
 * A `fetch` that opens no socket. It resolves once the headers are sent and streams the body,
 * because progress and questions arrive before a call's result. It follows no redirects.
 */
export function fetchInProcess(
  dispatcher: Dispatcher,
  peer: Peer,
  url: URL,
  { method = 'GET', headers, body, signal }: RequestInit = {},
): Promise<Response> {
  signal?.throwIfAborted();
  const parts = {
    method,
    url: url.pathname + url.search,
    headers: { host: url.host, ...Object.fromEntries(new Headers(headers)) },
    body: (body ?? undefined) as string | Uint8Array | undefined,
  };

  return new Promise((resolve, reject) => {
    let socket: SyntheticSocket;
    let reader: ReadableStreamDefaultController<Uint8Array> | undefined;
    const stream = new ReadableStream<Uint8Array>({
      start: (controller) => void (reader = controller),
      cancel() {
        reader = undefined;
        socket.destroy();
      },
    });
    const hangUp = (): void => void socket.destroy();

    const data = (chunk: string | Uint8Array): void => reader?.enqueue(Buffer.from(chunk));
    const end = (finished: boolean): void => {
      signal?.removeEventListener('abort', hangUp);
      if (finished) reader?.close();
      else {
        const cause = new Error('the app closed the connection');
        const error = signal?.aborted ? signal.reason : new TypeError('fetch failed', { cause });
        reader?.error(error);
        reject(error);
      }
      reader = undefined;
    };

    dispatcher.send(peer, parts, { data, end }, (created, response) => {
      socket = created;
      signal?.addEventListener('abort', hangUp);
      // Node also calls this when the app writes a body without calling it first.
      response.writeHead = (...args: unknown[]) => {
        Reflect.apply(Object.getPrototypeOf(response).writeHead, response, args);
        const init = { status: response.statusCode, headers: listHeaders(response) };
        const hasBody = method !== 'HEAD' && !BODILESS.has(init.status);
        // In a promise, so that a status that `Response` refuses fails the fetch and not the app.
        resolve(Promise.resolve().then(() => new Response(hasBody ? stream : null, init)));
        return response;
      };
    });
  });
}
