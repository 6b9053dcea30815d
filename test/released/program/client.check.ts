// nestjs-mcp-controllers/client, and serveMcpStdio().
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { test } from 'node:test';
import { Injectable, Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { defineTool } from 'nestjs-mcp-controllers';
import {
  createMcpClient,
  getMcpClientToken,
  InjectMcpClient,
  McpClientError,
  McpClientModule,
  McpClients,
  type McpCallOptions,
  type McpClient,
  type McpClientModuleAsyncOptions,
  type McpClientModuleOptions,
  type McpClientOptions,
  type McpHttpServerOptions,
  type McpStdioServerOptions,
} from 'nestjs-mcp-controllers/client';
import { NotesModule } from './app.js';
import { Notes } from './notes.js';
import { ADA, namesOf, resultOf, start } from './support.js';

test('a client lists, calls and reads over HTTP', async (t) => {
  const { url } = await start(t);
  const bodies: string[] = [];
  const server: McpHttpServerOptions = {
    url: new URL(url),
    headers: async () => ({ 'x-trace': 'client' }),
    authProvider: { token: async () => 'ada' },
    fetch: (target, init) => (bodies.push(init?.body as string), fetch(target, init)),
    clientInfo: { name: 'released-program', version: '1.0.0' },
    sdkOptions: { capabilities: { elicitation: { form: {} } } },
    setup: (sdk) => sdk.setRequestHandler('elicitation/create', () => ({ action: 'cancel' })),
    timeoutMs: 30_000,
  };
  const options: McpClientOptions = { ...server, name: 'notes' };
  const client: McpClient = createMcpClient(options);
  t.after(() => client.close());

  await client.ping();
  assert.equal(client.name, 'notes');
  assert.match(bodies.join(), /released-program/);
  assert.equal((await client.listTools()).length, 13);
  assert.deepEqual(namesOf(await client.listResources()), ['1', '2', 'readme']);
  assert.deepEqual(namesOf(await client.listResourceTemplates()), ['files', 'note']);
  assert.deepEqual(namesOf(await client.listPrompts()), ['review', 'standup']);
  assert.equal(
    (await client.readResource('notes://readme')).contents[0]?.mimeType,
    'text/markdown',
  );
  assert.equal((await client.getPrompt('review', { tone: 'kind' })).messages.length, 2);
  assert.equal((await client.sdk()).getServerVersion()?.name, 'nest-api');
  assert.deepEqual(resultOf(await client.callTool('show_request')).headers, { trace: 'client' });
  assert.equal(resultOf(await client.callTool('rename')), 'cancel');

  const steps: unknown[] = [];
  const watch: McpCallOptions = {
    onProgress: ({ progress, total, message }) => steps.push([progress, total, message]),
  };
  assert.deepEqual(resultOf(await client.callTool('count', { plus: 1 }, watch)), { count: 3 });
  assert.deepEqual(steps, [[1, 2, 'Half']]);
});

test('a call with no result rejects with the reason', async (t) => {
  const tools = [defineTool({ name: 'wait', execute: (_, { signal }) => once(signal, 'abort') })];
  const { url } = await start(t, { tools });
  const client = createMcpClient({ url, headers: ADA, name: 'notes' });
  await assert.rejects(client.callTool('absent'), {
    name: 'McpClientError',
    server: 'notes',
    reason: 'failed',
    code: -32602,
  });
  await assert.rejects(client.callTool('wait', {}, { timeoutMs: 50 }), { reason: 'timeout' });
  await assert.rejects(
    client.callTool('wait', {}, { signal: AbortSignal.abort(new Error('Stop.')) }),
    { message: 'Stop.' },
  );
  await assert.rejects(createMcpClient({ url }).ping(), { httpStatus: 401 });
  await client.close();
  await assert.rejects(
    client.ping(),
    (error) => error instanceof McpClientError && error.reason === 'closed',
  );

  const made = new McpClientError('notes', 'disconnected', 'dropped.', {
    code: 1,
    status: 502,
    cause: 'wire',
  });
  assert.deepEqual(
    [made.server, made.reason, made.code, made.httpStatus, made.cause],
    ['notes', 'disconnected', 1, 502, 'wire'],
  );
});

test('a client starts a server on stdio', async (t) => {
  Object.assign(process.env, { NOTES_TRACE: 'inherited', NOTES_INTERNAL: 'withheld' });
  const server: McpStdioServerOptions = {
    command: process.execPath,
    args: ['stdio.js'],
    cwd: 'dist',
    env: { NOTES_USER: 'bob' },
    inheritEnv: ['NOTES_TRACE'],
  };
  const client = createMcpClient(server);
  const second = createMcpClient({ ...server, env: { ...server.env, NOTES_SERVER: 'second' } });
  t.after(() => Promise.all([client.close(), second.close()]));

  const { context, headers } = resultOf(await client.callTool('show_request'));
  assert.deepEqual(
    [context.subject, context.transport, headers],
    ['bob', 'stdio', { trace: 'inherited' }],
  );
  const together = await Promise.allSettled(
    Array.from({ length: 5 }, () => client.callTool('slow')),
  );
  assert.ok(together.some((one) => one.status === 'rejected' && one.reason.code === -32000));
  assert.deepEqual(namesOf(await second.listTools()), ['find_note']);
});

test('the module provides its clients', async (t) => {
  const { url, origin } = await start(t);
  @Injectable()
  class Reader {
    constructor(@InjectMcpClient('notes') readonly notes: McpClient) {}
  }
  function boot(module: object) {
    @Module({ imports: [module as never], providers: [Reader] })
    class Root {}
    return NestFactory.createApplicationContext(Root, { logger: false, abortOnError: false });
  }

  const options: McpClientModuleOptions = {
    servers: { notes: { url, headers: ADA, required: true } },
  };
  const lateOptions: McpClientModuleAsyncOptions = {
    names: ['notes'],
    imports: [NotesModule],
    inject: [Notes],
    useFactory: (notes: Notes) => (notes.ids.length > 0 ? options : { servers: {} }),
  };
  for (const module of [
    McpClientModule.forRoot(options),
    McpClientModule.forRootAsync(lateOptions),
  ]) {
    const app = await boot(module);
    const { notes } = app.get(Reader);
    assert.deepEqual(resultOf(await notes.callTool('count')), { count: 2 });
    assert.deepEqual(app.get(McpClients).names, ['notes']);
    assert.equal(app.get(McpClients).get('notes'), notes);
    assert.equal(app.get(getMcpClientToken('notes')), notes);
    await app.close();
    await assert.rejects(notes.ping(), { reason: 'closed' });
  }
  await assert.rejects(
    boot(
      McpClientModule.forRoot({ servers: { notes: { url: `${origin}/absent`, required: true } } }),
    ),
    /notes/,
  );
});
