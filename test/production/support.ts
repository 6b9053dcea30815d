import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer, request, type IncomingHttpHeaders, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { keepIdleConnections, modern, rpc } from '../support/raw.js';

export const WELL_KNOWN = '/.well-known/oauth-protected-resource';

type Headers = Record<string, string>;

/** One HTTP request. Unlike `fetch`, it can set Host. */
export function send(
  url: string,
  {
    body,
    ...options
  }: { method?: string; headers?: Headers; body?: string; signal?: AbortSignal } = {},
) {
  return new Promise<{ status: number; headers: IncomingHttpHeaders; text: string; json: any }>(
    (resolve, reject) => {
      request(url, { ...options, agent: false }, async (response) => {
        const text = Buffer.concat(await response.toArray()).toString();
        const isJson = text && response.headers['content-type']?.includes('json');
        const { statusCode, headers } = response;
        resolve({
          status: statusCode!,
          headers,
          text,
          json: isJson ? JSON.parse(text) : undefined,
        });
      })
        .on('error', reject)
        .end(body);
    },
  );
}

export const post = (url: string, message: unknown, headers: Headers = {}) =>
  send(url, {
    method: 'POST',
    headers: { 'content-type': 'application/json', ...headers },
    body: JSON.stringify(message),
  });

export const message = rpc;

export const list = (url: string, headers?: Headers) => post(url, message('tools/list'), headers);

export const call = (url: string, name: string, headers?: Headers, args = {}) =>
  post(url, message('tools/call', { name, arguments: args }), headers);

/** A `tools/call` of the 2026-07-28 revision, from a client that can ask its user. */
export const modernCall = (name: string, params?: object) =>
  modern(message('tools/call', { name, arguments: {}, ...params }), {}, { elicitation: {} });

export const bearer = (token: string) => ({ authorization: `Bearer ${token}` });
export const namesOf = (response: { json: any }) =>
  response.json.result.tools.map((tool: any) => tool.name);

/** Waits until the assertions in `check` hold. */
export async function eventually<T>(check: () => T | Promise<T>): Promise<T> {
  for (let attempt = 0; ; attempt++) {
    try {
      return await check();
    } catch (error) {
      if (attempt === 1200) throw error;
      await sleep(25);
    }
  }
}

export async function listen(listener?: RequestListener, port = 0) {
  const server = createServer(listener);
  keepIdleConnections(server);
  await once(server.listen(port, '127.0.0.1'), 'listening');
  const bound = (server.address() as AddressInfo).port;
  const close = () => new Promise((resolve) => server.close(resolve).closeAllConnections());
  return { port: bound, origin: `http://127.0.0.1:${bound}`, close };
}

/**
 * A port for a server that starts later, or restarts. The system could meanwhile give a port of its
 * own choice to another test, so each Jest worker has a block below those, which begin at 32768.
 */
export async function freePort() {
  const block = 20_000 + 1000 * (Number(process.env.JEST_WORKER_ID ?? 0) % 12);
  for (let attempt = 0; ; attempt++) {
    try {
      const { port, close } = await listen(undefined, block + (nextPort++ % 1000));
      await close();
      return port;
    } catch (error) {
      if (attempt === 100) throw error;
    }
  }
}
// Random, so that two runs on one machine keep apart.
let nextPort = randomInt(1000);
