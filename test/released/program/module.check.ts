// The options of McpModule.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { BadRequestException } from '@nestjs/common';
import {
  defineTool,
  McpRegistry,
  McpResult,
  routeTool,
  type McpStore,
} from 'nestjs-mcp-controllers';
import { createMcpTestClient } from 'nestjs-mcp-controllers/testing';
import { NotesController } from './notes.js';
import { ADA, errorOf, INITIALIZE, namesOf, resultOf, rpc, send, start } from './support.js';

const PING = rpc('ping');

test('the server says who it is, at its path', async (t) => {
  const icons = [
    {
      src: 'https://notes.example/icon.png',
      mimeType: 'image/png',
      sizes: ['48x48'],
      theme: 'dark' as const,
    },
  ];
  const identity = { name: 'notes', version: '2.0.0', title: 'Notes', icons };
  const { post, origin } = await start(t, {
    ...identity,
    instructions: 'Be brief.',
    path: '/agents',
  });
  const { serverInfo, instructions } = (await post(INITIALIZE)).json.result;
  assert.deepEqual([serverInfo, instructions], [identity, 'Be brief.']);
  assert.equal((await send(`${origin}/mcp`, PING)).status, 404);
  assert.equal((await (await start(t, { enabled: false })).post(PING)).status, 404);
});

test('`discover` and `readOnly` choose the catalog', async (t) => {
  const tools = (['find', 'search', 'update'] as const).map((method) =>
    routeTool(NotesController, method, { name: method }),
  );
  const { post } = await start(t, {
    tools,
    discover: false,
    readOnly: true,
    authorizer: undefined,
    allowUnauthenticated: true,
  });
  assert.deepEqual(namesOf((await post(rpc('tools/list'), {})).json.result.tools), [
    'find',
    'search',
  ]);
});

test('origins, hosts and headers are checked', async (t) => {
  const page = 'https://app.example';
  const { post, call } = await start(t, {
    allowedOrigins: [page],
    allowedHosts: ['127.0.0.1'],
    dropHeaders: ['X-Internal'],
  });
  const statusWith = async (headers: object) => (await post(PING, { ...ADA, ...headers })).status;
  assert.equal(await statusWith({ origin: page }), 200);
  assert.equal(await statusWith({ origin: 'https://other.example' }), 403);
  assert.equal(await statusWith({ host: 'other.example' }), 403);
  assert.deepEqual(
    resultOf(await call('show_request', {}, { ...ADA, 'x-internal': '1', 'x-trace': '2' })).headers,
    { trace: '2' },
  );
  for (const allowedOrigins of ['*' as const, (origin: string) => origin === page]) {
    assert.equal(
      (await (await start(t, { allowedOrigins })).post(PING, { ...ADA, origin: page })).status,
      200,
    );
  }
});

test('`oauth` tells a client where to sign in', async (t) => {
  const publicUrl = 'https://notes.example/mcp';
  const { post, origin } = await start(t, {
    publicUrl,
    oauth: { authorizationServers: ['https://login.example'], scopes: ['notes:read'] },
  });
  const path = '/.well-known/oauth-protected-resource/mcp';
  assert.equal(
    (await post(PING, {})).headers['www-authenticate'],
    `Bearer resource_metadata="https://notes.example${path}", scope="notes:read"`,
  );
  const metadata: any = await (await fetch(origin + path)).json();
  assert.deepEqual(
    [metadata.resource, metadata.authorization_servers, metadata.scopes_supported],
    [publicUrl, ['https://login.example'], ['notes:read']],
  );

  const own = await start(t, { oauth: { resourceMetadata: 'https://notes.example/about' } });
  assert.equal(
    (await own.post(PING, {})).headers['www-authenticate'],
    'Bearer resource_metadata="https://notes.example/about"',
  );
});

test('MCP sessions are bounded in number and in time', async (t) => {
  for (const [sessions, opens, waitMs] of [
    [{ maxSessions: 1 }, 1, 0],
    [{ ttlMs: 1 }, 0, 100],
  ] as const) {
    const { post } = await start(t, { sessions });
    const open = async () => ({
      ...ADA,
      'mcp-session-id': (await post(INITIALIZE)).headers['mcp-session-id']!,
    });
    const first = await open();
    if (opens) assert.equal((await post(PING, await open())).status, 200);
    await sleep(waitMs);
    assert.equal((await post(PING, first)).status, 404);
  }
});

test('`limits` and `rateLimit` hold', async (t) => {
  let entered!: () => void;
  const tools = [
    defineTool({ name: 'text', execute: () => 'x'.repeat(2000) }),
    defineTool({ name: 'bytes', execute: () => McpResult.image(new Uint8Array(200), 'image/png') }),
    defineTool({ name: 'wait', execute: (_, { signal }) => once(signal, 'abort') }),
    defineTool({
      name: 'wait_long',
      timeoutMs: 60_000,
      execute: (_, { signal }) => (entered(), once(signal, 'abort')),
    }),
  ];
  const limits = {
    maxBodyBytes: 1000,
    maxDepth: 8,
    maxBatch: 2,
    maxResultBytes: 1000,
    maxBinaryBytes: 100,
    timeoutMs: 1500,
    shutdownMs: 10,
  };
  const { post, call, close } = await start(t, { tools, limits });
  assert.equal((await post(rpc('ping', { text: 'x'.repeat(1000) }))).status, 413);
  assert.equal((await post(rpc('ping', { list: [[[[[[[[]]]]]]]] }))).status, 400);
  const batch = (ids: number[]) => post(ids.map((id) => rpc('ping', {}, id)));
  assert.deepEqual([(await batch([1, 2])).status, (await batch([1, 2, 3])).status], [200, 400]);
  assert.equal(errorOf(await call('text')).code, 'result_too_large');
  assert.equal(errorOf(await call('bytes')).code, 'result_too_large');
  assert.equal(errorOf(await call('wait')).code, 'timeout');
  const inFlight = call('wait_long');
  await new Promise<void>((resolve) => (entered = resolve));
  await close();
  assert.equal(errorOf(await inFlight).code, 'shutdown');

  const limited = await start(t, { rateLimit: { limit: 1, windowMs: 60_000 } });
  assert.deepEqual(
    [(await limited.post(PING)).status, (await limited.post(PING)).status],
    [200, 429],
  );
});

test('errors are redacted and reported', async (t) => {
  const reported: string[] = [];
  const { call } = await start(t, {
    tools: [
      defineTool({
        name: 'verbatim',
        redactErrors: false,
        execute: () => Promise.reject(new BadRequestException({ token: 'hunter2' })),
      }),
    ],
    reportError: (error, entry) => reported.push(`${entry.name}: ${(error as Error).message}`),
  });
  assert.deepEqual(errorOf(await call('refused')), {
    status: 400,
    message: 'No.',
    details: { message: 'No.', token: '[REDACTED]' },
  });
  assert.equal(errorOf(await call('verbatim')).details.token, 'hunter2');
  assert.equal(errorOf(await call('broken')).message, 'Internal server error');
  assert.deepEqual(reported, ['broken: The database is down.']);

  const own = await start(t, {
    redactErrors: (_, entry) => ({ of: entry.name }),
    reportError: false,
  });
  assert.deepEqual(errorOf(await own.call('refused')).details, { of: 'refused' });
});

test("the app's own store takes approvals, counts and notices", async (t) => {
  const seen = { claims: [] as number[], counted: 0, notices: [] as string[], subscribers: 0 };
  const store: McpStore = {
    claim: async (_key, ttlMs, issuedAt) => seen.claims.push(ttlMs) === 1 && issuedAt <= Date.now(),
    createRateLimiter: async ({ limit }) => ({
      consume: async (_key, requests) => ((seen.counted += requests) > limit ? 1000 : 0),
    }),
    publish: async (message) => void seen.notices.push(JSON.parse(message).event.kind),
    async subscribe() {
      seen.subscribers++;
      return () => void seen.subscribers--;
    },
  };
  const confirmation = { secret: new Uint8Array(32).fill(7), ttlMs: 50_000 };
  const tools = [defineTool({ name: 'sure', confirm: true, execute: () => 'ran' })];
  const { app, close } = await start(t, {
    store,
    tools,
    confirmation,
    rateLimit: { limit: 100, windowMs: 1000 },
  });
  const client = createMcpTestClient(app, {
    headers: ADA,
    answer: () => ({ action: 'accept', content: {} }),
  });
  assert.equal(resultOf(await client.callTool('sure')), 'ran');
  assert.equal(errorOf(await client.callTool('sure')).code, 'approval_used');
  await client.close();
  assert.deepEqual([seen.claims, seen.counted >= 4, seen.subscribers], [[50_000, 50_000], true, 1]);

  const registry = app.get(McpRegistry);
  registry.notifyToolsChanged();
  registry.notifyPromptsChanged({ server: 'default' });
  registry.notifyResourcesChanged();
  registry.notifyResourceUpdated('notes://readme');
  await close();
  assert.deepEqual(
    [seen.notices, seen.subscribers],
    [
      ['tools_list_changed', 'prompts_list_changed', 'resources_list_changed', 'resource_updated'],
      0,
    ],
  );
});
