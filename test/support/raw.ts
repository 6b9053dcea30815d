import { request, type Server } from 'node:http';

export interface RawResponse {
  status: number;
  headers: Record<string, any>;
  text: string;
  /** The JSON body, or the last event of a stream. */
  json: any;
}

/** One HTTP request with exactly these headers, which `fetch` would not allow for all of them. */
export function send(
  url: string,
  { method = 'POST', headers = {}, body = undefined as unknown } = {},
) {
  const text =
    body === undefined || typeof body === 'string' || Buffer.isBuffer(body)
      ? body
      : JSON.stringify(body);
  const defaults = {
    accept: 'application/json, text/event-stream',
    ...(text !== undefined && { 'content-type': 'application/json' }),
  };
  const all = Object.entries({ ...defaults, ...headers }).filter(
    ([, value]) => value !== undefined,
  );
  return new Promise<RawResponse>((resolve, reject) => {
    request(url, { method, headers: Object.fromEntries(all) }, (response) => {
      const chunks: Buffer[] = [];
      response.on('data', (chunk) => chunks.push(chunk)).on('error', reject);
      response.on('end', () => {
        const received = Buffer.concat(chunks).toString();
        resolve({
          status: response.statusCode!,
          headers: response.headers,
          text: received,
          get json() {
            return JSON.parse([...received.matchAll(/^data: (.*)$/gm)].at(-1)?.[1] ?? received);
          },
        });
      });
    })
      .on('error', reject)
      .end(text);
  });
}

export const rpc = (method: string, params?: object, id: unknown = 1) => ({
  jsonrpc: '2.0',
  id,
  method,
  params,
});
export const call = (name: string, args?: unknown, id?: unknown) =>
  rpc('tools/call', { name, arguments: args }, id);
export const initialize = (protocolVersion = '2025-11-25', capabilities = {}) =>
  rpc('initialize', { protocolVersion, capabilities, clientInfo: { name: 'raw', version: '1' } });

/** The same message as revision 2026-07-28 sends it. */
export function modern(message: any, headers = {}, capabilities = {}) {
  const _meta = {
    'io.modelcontextprotocol/protocolVersion': '2026-07-28',
    'io.modelcontextprotocol/clientCapabilities': capabilities,
    ...message.params?._meta,
  };
  return {
    body: { ...message, params: { ...message.params, _meta } },
    headers: {
      'mcp-protocol-version': '2026-07-28',
      'mcp-method': message.method,
      'mcp-name': message.params?.name ?? message.params?.uri,
      ...headers,
    },
  };
}

/**
 * Node closes a connection that has been idle for five seconds. On a busy machine that can be just
 * as a client uses it again, whose request then fails.
 */
export function keepIdleConnections(server: Server) {
  // Not 0, which would leave a timeout that middleware has set running on the idle socket.
  server.keepAliveTimeout = 600_000;
}

/** A promise to resolve from outside. */
export function gate<T = void>() {
  let open!: (value: T) => void;
  const opened = new Promise<T>((resolve) => (open = resolve));
  return { open, opened };
}

export const aborted = (signal: AbortSignal) =>
  new Promise<any>((resolve) =>
    signal.aborted
      ? resolve(signal.reason)
      : signal.addEventListener('abort', () => resolve(signal.reason)),
  );
