import { Logger } from '@nestjs/common';
import { createMcpClient, type McpClientOptions } from 'nestjs-mcp-controllers/client';
import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { freePort } from '../production/support.js';
import { keepIdleConnections } from '../support/raw.js';

const cleanups: (() => unknown)[] = [];
/** Runs `cleanup` when the test ends. */
export const afterTest = (cleanup: () => unknown) => void cleanups.push(cleanup);

export const logs: string[] = [];
const record =
  (level: string) =>
  (message: string, ...rest: unknown[]) =>
    logs.push(`${level} [${String(rest.at(-1))}] ${message}`);
export const logger = { log: record('log'), warn: record('warn'), error: record('error') };

beforeEach(() => {
  logs.length = 0;
  Logger.overrideLogger(logger);
});
afterEach(async () => {
  for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
});

export function clientOf(options: McpClientOptions) {
  const client = createMcpClient({ name: 'remote', ...options });
  afterTest(() => client.close());
  return client;
}

export const textOf = (result: any): string => result.content[0].text;
export const failureOf = (call: Promise<unknown>): Promise<any> =>
  call.then(
    (result) => Promise.reject(new Error(`Expected a failure, got ${JSON.stringify(result)}`)),
    (error) => error,
  );

export async function until(condition: () => unknown) {
  for (let tries = 0; tries < 1_000; tries++) {
    if (condition()) return;
    await sleep(20);
  }
  throw new Error(`Never true: ${String(condition)}`);
}

/** The error of a call for which a minute passes at once, as soon as `hasBegun` holds. */
export async function timedOut(call: () => Promise<unknown>, hasBegun = (): unknown => true) {
  jest.useFakeTimers({ doNotFake: ['nextTick', 'queueMicrotask', 'setImmediate'] });
  try {
    const failure = failureOf(call());
    await until(hasBegun);
    await jest.advanceTimersByTimeAsync(60_000);
    return await failure;
  } finally {
    jest.useRealTimers();
  }
}

export function temporaryFolder() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'mcp-client-')));
  afterTest(() => rmSync(folder, { recursive: true }));
  return folder;
}

/** A zombie has ended, though a container with no init process never collects it. */
export function isRunning(pid: number) {
  const { stdout, error } = spawnSync('ps', ['-o', 'stat=', '-p', String(pid)]);
  if (error) throw error;
  return /^\s*[^Z\s]/.test(String(stdout));
}

export const officialServer = (name: string) =>
  require.resolve(`@modelcontextprotocol/server-${name}/dist/index.js`);

/** The options that start fixtures/unruly-server.js, and the ids of the processes that saw an event. */
export function unrulyServer(...traits: string[]) {
  const journal = join(temporaryFolder(), 'journal');
  writeFileSync(journal, '');
  const args = [join(__dirname, 'fixtures/unruly-server.js'), journal, ...traits];
  const pids = (event: string) =>
    readFileSync(journal, 'utf8')
      .split('\n')
      .filter((line) => line.startsWith(`${event} `))
      .map((line) => Number(line.split(' ')[1]));
  return { options: { command: process.execPath, args }, pids };
}

export interface Exchange {
  request: IncomingMessage;
  response: ServerResponse;
  /** The JSON-RPC method, or else the HTTP one. */
  method: string;
  params: any;
  answer: (result: object) => void;
}

/** A 2025-era HTTP server with MCP sessions. `script` sees each request first, and may answer it. */
export async function scriptedServer(script: (exchange: Exchange) => unknown = () => {}) {
  const seen: Exchange[] = [];
  const sessions = new Set<unknown>();
  const server = createServer(async (request, response) => {
    const body = Buffer.concat(await request.toArray()).toString();
    const {
      id,
      method = request.method,
      params,
    } = body.startsWith('{') ? JSON.parse(body) : ({} as any);
    const answer = (result: object) =>
      void response
        .setHeader('content-type', 'application/json')
        .end(JSON.stringify({ jsonrpc: '2.0', id, result }));
    const exchange = { request, response, method, params, answer };
    seen.push(exchange);
    await script(exchange);
    if (response.headersSent || request.socket.destroyed) return;

    const session = request.headers['mcp-session-id'];
    if (method === 'initialize') {
      sessions.add(`session-${seen.length}`);
      response.setHeader('mcp-session-id', [...sessions].at(-1) as string);
      const extensions = { 'io.modelcontextprotocol/skills': {} };
      const capabilities = { tools: {}, resources: {}, prompts: {}, extensions };
      const serverInfo = { name: 'scripted', version: '1' };
      answer({ protocolVersion: params.protocolVersion, capabilities, serverInfo });
    } else if (!sessions.has(session)) response.writeHead(session ? 404 : 400).end();
    else if (method === 'DELETE') response.writeHead(sessions.delete(session) ? 200 : 404).end();
    else if (id === undefined) response.writeHead(method === 'GET' ? 405 : 202).end();
    else answer(method === 'tools/call' ? { content: [{ type: 'text', text: session }] } : {});
  });
  const listen = (port: number) =>
    new Promise<void>((resolve) => server.listen(port, '127.0.0.1', resolve));
  const stop = () => new Promise((resolve) => server.close(resolve).closeAllConnections());
  keepIdleConnections(server);
  await listen(await freePort());
  afterTest(stop);
  const { port } = server.address() as { port: number };
  const origin = `http://127.0.0.1:${port}`;
  return {
    origin,
    url: `${origin}/mcp`,
    seen,
    sessions,
    stop,
    restart: () => listen(port),
    all: (method: string) => seen.filter((exchange) => exchange.method === method),
  };
}

/** Starts an event stream and leaves it open. */
export const openStream = (response: ServerResponse) =>
  new Promise((resolve) =>
    response.writeHead(200, { 'content-type': 'text/event-stream' }).write(': open\n\n', resolve),
  );
