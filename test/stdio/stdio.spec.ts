import { spawn, type ChildProcess } from 'node:child_process';
import { on, once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { errorOf, resultOf } from '../support/app.js';
import { compileWithLibrary } from '../support/compile.js';
import { call, gate, initialize, rpc } from '../support/raw.js';

let script: string;
beforeAll(
  () =>
    void (script = join(compileWithLibrary('test/stdio/fixtures'), 'test/stdio/fixtures/app.js')),
);

const children: ChildProcess[] = [];
afterEach(() => children.splice(0).forEach((child) => child.kill('SIGKILL')));

/** The app as a child process, spoken to line by line. */
function start(env = {}) {
  const child = spawn(process.execPath, [script], { env: { ...process.env, ...env } });
  children.push(child);
  let stderr = '';
  child.stderr.on('data', (text) => (stderr += text));
  const lines = on(createInterface({ input: child.stdout }), 'line');
  const closed = once(child, 'close');
  return {
    write: (message: unknown) =>
      child.stdin.write(`${typeof message === 'string' ? message : JSON.stringify(message)}\r\n`),
    // Anything on stdout that is no protocol message fails here.
    read: async () => JSON.parse((await lines.next()).value[0]),
    child,
    closed,
    async end() {
      child.stdin.end();
      return { code: (await closed)[0], stderr };
    },
  };
}

it.each([
  ['express', 'modern'],
  ['express', 'legacy'],
  ['fastify', 'modern'],
  ['node', 'legacy'],
])('serves %s to a %s client, with no port opened', async (ADAPTER, era) => {
  const client = new Client(
    { name: 'test', version: '1' },
    {
      capabilities: { elicitation: {} },
      ...(era === 'modern' && { versionNegotiation: { mode: { pin: '2026-07-28' } } }),
    },
  );
  const updated = gate<string>();
  client.setRequestHandler('elicitation/create', () => ({ action: 'accept', content: {} }));
  client.setNotificationHandler('notifications/resources/updated', ({ params }) =>
    updated.open(params.uri),
  );
  await client.connect(
    new StdioClientTransport({
      command: process.execPath,
      args: [script],
      env: { ADAPTER },
      stderr: 'ignore',
    }),
  );
  try {
    expect((await client.listTools()).tools).toHaveLength(6);
    expect(resultOf(await client.callTool({ name: 'whoami' }))).toEqual({
      token: 'Bearer good',
      subject: 'ada over stdio',
      transport: 'stdio',
      listening: false,
    });
    expect(errorOf(await client.callTool({ name: 'denied' })).status).toBe(403);
    expect(resultOf(await client.callTool({ name: 'wipe' }))).toEqual({ wiped: true });
    expect((await client.readResource({ uri: 'app://note' })).contents).toMatchObject([
      { text: 'A note' },
    ]);

    await (era === 'modern'
      ? client.listen({ resourceSubscriptions: ['app://note'] })
      : client.subscribeResource({ uri: 'app://note' }));
    await client.callTool({ name: 'touch' });
    expect(await updated.opened).toBe('app://note');
  } finally {
    await client.close();
  }
});

it('keeps stdout to the protocol, answers what was sent, and exits when stdin closes', async () => {
  // The first request loads the SDK, which must not use up this time on a busy machine.
  const app = start({ SHUTDOWN_MS: '3000' });
  app.write(initialize());
  expect(await app.read()).toMatchObject({ id: 1, result: { protocolVersion: '2025-11-25' } });
  app.write({ jsonrpc: '2.0', method: 'notifications/initialized' });
  app.write(call('whoami', null, 2));
  app.write(call('wait', {}, 3));
  const ending = app.end();

  expect(resultOf((await app.read()).result).transport).toBe('stdio');
  expect(errorOf((await app.read()).result).code).toBe('shutdown');
  const { code, stderr } = await ending;
  expect(code).toBe(0);
  for (const line of ['Starting Nest application', 'a stray console.log', 'shutdown hook ran'])
    expect(stderr).toContain(line);
});

it('hides what a visibility guard refuses from the list, a search and a call', async () => {
  const app = start({ MODE: 'search' });
  const ask = (message: object) => (app.write(message), app.read());
  await ask(initialize());
  const { tools } = (await ask(rpc('tools/list', {}, 2))).result;
  expect(tools.map(({ name }) => name)).toEqual([
    'wipe',
    'search_tools',
    'call_read_tool',
    'call_write_tool',
  ]);
  const found = await ask(call('search_tools', { query: 'denied whoami' }, 3));
  expect(resultOf(found.result)).toMatchObject([{ name: 'whoami' }]);
  expect((await ask(call('denied', {}, 4))).error.message).toBe('Tool denied not found');
  const called = await ask(call('call_read_tool', { name: 'whoami' }, 5));
  expect(resultOf(called.result).transport).toBe('stdio');
  const each = await ask(call('call_write_tool', { name: 'whoami', each: [{}, {}] }, 6));
  expect(resultOf(each.result).results).toEqual(Array(2).fill(resultOf(called.result)));
});

it('answers a bad line with an error, and goes on', async () => {
  const app = start();
  for (const line of ['{"jsonrpc":', '', '{"id":4,"method":7}', 'x'.repeat(100_000)])
    app.write(line);
  expect(await app.read()).toMatchObject({ id: null, error: { code: -32700 } });
  expect(await app.read()).toMatchObject({ id: 4, error: { code: -32600 } });
  expect((await app.read()).error.message).toContain('limits.maxBodyBytes');

  app.write([rpc('ping', {}, 1), rpc('ping', {}, 2)]);
  expect((await app.read()).map(({ id }) => id)).toEqual([1, 2]);
  app.write(initialize('2025-06-18'));
  await app.read();
  app.write([rpc('ping')]);
  expect((await app.read()).error.message).toContain('no batches');
});

it('takes 16 requests at once, and a cancellation however many there are', async () => {
  const app = start();
  for (let id = 1; id <= 16; id++) {
    app.write(rpc('tools/call', { name: 'wait', _meta: { progressToken: id } }, id));
    expect(await app.read()).toMatchObject({
      method: 'notifications/progress',
      params: { progressToken: id },
    });
  }
  app.write(rpc('ping', {}, 17));
  expect(await app.read()).toMatchObject({
    id: 17,
    error: { code: -32000, message: expect.stringContaining('maxConcurrentRequests (16)') },
  });

  app.write({ jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: 5 } });
  app.write(rpc('ping', {}, 18));
  expect(await app.read()).toEqual({ jsonrpc: '2.0', id: 18, result: {} });
  expect((await app.end()).stderr.match(/signal aborted/g)).toHaveLength(16);
});

it.each([
  ['the authorizer', 'bad', 'Unauthorized'],
  ['middleware', 'banned', 'middleware answered 403'],
])('passes on a refusal by %s', async (_, TOKEN, message) => {
  const app = start({ TOKEN });
  app.write(call('whoami'));
  expect(await app.read()).toMatchObject({
    id: 1,
    error: { message: expect.stringContaining(message) },
  });
});

it('leaves a cancelled request out of its batch', async () => {
  const app = start();
  const cancel = { jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: 1 } };
  app.write([call('wait', {}, 1), rpc('ping', {}, 2), cancel]);
  expect(await app.read()).toEqual([{ jsonrpc: '2.0', id: 2, result: {} }]);
});

it('gives calls in flight their time on SIGTERM', async () => {
  const app = start({ MODE: 'hooks' });
  app.write(rpc('tools/call', { name: 'wait', _meta: { progressToken: 1 } }));
  await app.read();
  app.child.kill('SIGTERM');
  expect(errorOf((await app.read()).result).code).toBe('shutdown');
  expect((await app.end()).stderr).toMatch(/signal aborted[^]*shutdown hook ran/);
});

it('holds back progress for a host that stops reading, and exits when stdin closes', async () => {
  const app = start();
  app.write(rpc('tools/call', { name: 'count', _meta: { progressToken: 1 } }));
  await app.read();
  app.child.stdout.pause();
  const ending = app.end();
  expect((await once(app.child, 'exit'))[0]).toBe(0);
  app.child.stdout.destroy();
  expect(Number(/counted to (\d+)/.exec((await ending).stderr)![1])).toBeLessThan(100);
});

it('refuses an application context', async () => {
  const { code, stderr } = await start({ MODE: 'context' }).end();
  expect([code, stderr]).toEqual([1, expect.stringContaining('Use NestFactory.create()')]);
});
