// The decorators, the definitions and their options.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import {
  McpEvents,
  McpRegistry,
  type McpEntry,
  type McpPromptEntry,
  type McpResourceEntry,
  type McpToolCompleteEvent,
  type McpToolEntry,
} from 'nestjs-mcp-controllers';
import { createMcpTestClient } from 'nestjs-mcp-controllers/testing';
import { Audience, Notes } from './notes.js';
import { ADA, BOB, errorOf, namesOf, resultOf, rpc, start } from './support.js';

test('tools are listed with their options', async (t) => {
  const { tools } = (await (await start(t)).post(rpc('tools/list'))).json.result;
  const tool = (name: string) => tools.find((one: { name: string }) => one.name === name);
  assert.deepEqual(namesOf(tools), [
    'broken',
    'copy_note',
    'count',
    'find_note',
    'get_notes',
    'refused',
    'remove_note',
    'rename',
    'search_notes',
    'show',
    'show_request',
    'slow',
    'update_note',
  ]);
  assert.deepEqual(tool('find_note'), {
    name: 'find_note',
    title: 'Find a note',
    description: 'Gives one note.',
    inputSchema: { type: 'object', properties: { id: { type: 'integer' } }, required: ['id'] },
    outputSchema: {
      type: 'object',
      properties: {
        result: {
          type: 'object',
          properties: { id: { type: 'number' }, title: { type: 'string' } },
          required: ['id', 'title'],
        },
      },
      required: ['result'],
    },
    annotations: {
      readOnlyHint: true,
      destructiveHint: false,
      idempotentHint: true,
      openWorldHint: false,
    },
    _meta: { 'example.com/cost': 1 },
  });
  assert.deepEqual(tool('update_note'), {
    name: 'update_note',
    inputSchema: {
      type: 'object',
      properties: {
        id: { type: 'integer' },
        title: { type: 'string', minLength: 2 },
        text: { type: 'string', description: 'Send null to clear it.' },
      },
      required: ['id', 'title'],
    },
    annotations: { readOnlyHint: false, destructiveHint: false, idempotentHint: true },
  });
  assert.deepEqual(tool('show').inputSchema, {
    type: 'object',
    properties: { kind: { type: 'string' } },
  });
});

test('a call reaches its route as the options say', async (t) => {
  const { call, origin } = await start(t);
  assert.deepEqual(await call('find_note', { id: 7 }), {
    content: [{ type: 'text', text: '{"id":7,"title":"First"}' }],
    structuredContent: { result: { id: 7, title: 'First' } },
  });
  assert.deepEqual(resultOf(await call('update_note', { id: 1, title: 'New', text: null })), {
    id: 1,
    title: 'New',
    text: null,
    owner: 'ada',
    source: 'agent',
  });
  assert.equal(
    errorOf(await call('update_note', { id: 1, title: 'New', role: 'admin' })).code,
    'invalid_arguments',
  );
  assert.equal(errorOf(await call('update_note', { id: 1, title: 'N' })).status, 400);
  assert.deepEqual(resultOf(await call('search_notes', { ids: [1, 2] })), {
    url: '/notes/search?ids=1,2',
  });
  assert.deepEqual(
    resultOf(
      await call('copy_note', {
        params: { id: 3 },
        query: { ids: [1, 2] },
        body: [{ title: 'Copy' }],
      }),
    ),
    {
      params: { id: '3' },
      query: { ids: ['1', '2'] },
      body: [{ title: 'Copy' }],
    },
  );
  assert.equal(errorOf(await call('slow')).code, 'timeout');

  const user = { id: 'ada', team: 'core' };
  assert.deepEqual(resultOf(await call('show_request', { 'X-Version': '2' })), {
    call: { name: 'show_request', subject: 'ada', aborted: false },
    context: {
      subject: 'ada',
      scopes: ['notes:write'],
      claims: user,
      transport: 'http',
      user,
      method: 'tools/call',
    },
    headers: { version: '2' },
  });
  assert.deepEqual(await (await fetch(`${origin}/notes/request`, { headers: ADA })).json(), {
    headers: {},
  });
});

test('a tool with no route gives values, media and failures', async (t) => {
  const { call } = await start(t);
  assert.deepEqual(resultOf(await call('count')), { count: 2 });
  assert.equal(errorOf(await call('count', { plus: 'one' })).status, 400);
  assert.deepEqual((await call('show', { kind: 'media' })).content, [
    { type: 'text', text: 'Look' },
    { type: 'image', data: 'AQID', mimeType: 'image/png' },
    { type: 'audio', data: 'AQID', mimeType: 'audio/wav' },
  ]);
  const structured = await call('show', { kind: 'structured' });
  assert.deepEqual(
    [resultOf(structured), structured.content.at(-1)],
    [{ a: 1 }, { type: 'text', text: 'One' }],
  );
  const { message, details } = errorOf(await call('show', { kind: 'failure' }));
  assert.deepEqual([message, details], ['Sold out.', { left: 0 }]);
});

for (const era of ['modern', 'legacy'] as const) {
  test(`the user is asked, and scopes hold (${era})`, async (t) => {
    const { app } = await start(t, { sessions: true });
    const asked: string[] = [];
    const client = createMcpTestClient(app, {
      era,
      headers: ADA,
      answer({ message }) {
        asked.push(message);
        return message.includes('2')
          ? { action: 'decline' }
          : { action: 'accept', content: { title: 'New' } };
      },
    });
    assert.equal(resultOf(await client.callTool('rename')), 'NEW');
    assert.deepEqual(resultOf(await client.callTool('remove_note', { id: 1 })), { removed: 1 });
    assert.equal(errorOf(await client.callTool('remove_note', { id: 2 })).code, 'declined');
    assert.deepEqual(asked, ['Which title?', 'Remove note 1?', 'Remove note 2?']);
    assert.deepEqual(app.get(Notes).removed, [1]);
    await client.close();

    const bob = createMcpTestClient(app, { era, headers: BOB });
    await assert.rejects(bob.callTool('remove_note', { id: 3 }), /scope/i);
    assert.equal(errorOf(await bob.callTool('rename')).code, 'cannot_ask');
    await bob.close();
  });
}

test('resources and prompts are listed, read and completed', async (t) => {
  const { post } = await start(t);
  const ask = async (method: string, params?: object) =>
    (await post(rpc(method, params))).json.result;
  const read = async (uri: string) => (await ask('resources/read', { uri }))?.contents;

  const { resources } = await ask('resources/list');
  assert.deepEqual(namesOf(resources), ['1', '2', 'readme']);
  assert.deepEqual(
    resources.find(({ name }: McpEntry) => name === '1'),
    {
      uri: 'notes://note/1',
      name: '1',
      title: 'Note 1',
      description: 'Of ada',
      mimeType: 'application/json',
    },
  );
  assert.deepEqual(await read('notes://readme'), [
    { uri: 'notes://readme', mimeType: 'text/markdown', text: '# Notes' },
  ]);
  assert.equal((await read('notes://note/1?lang=fr'))[0].text, '{"id":"1","lang":"fr"}');
  assert.equal(await read('notes://note/9'), undefined);
  assert.deepEqual(await read('files://a'), [
    { uri: 'files://a', mimeType: 'text/plain', text: 'a ada 2' },
    { uri: 'files://cover', mimeType: 'image/png', blob: 'AQID' },
  ]);

  assert.deepEqual(
    (await ask('prompts/get', { name: 'review', arguments: { tone: 'kind' } })).messages,
    [
      { role: 'user', content: { type: 'text', text: 'Be kind.' } },
      { role: 'assistant', content: { type: 'text', text: 'I will.' } },
    ],
  );
  assert.equal(
    (await ask('prompts/get', { name: 'standup' })).messages[0].content.text,
    'Sum up 2 notes of mine.',
  );

  const complete = async (ref: object, name: string, value: string) =>
    (
      await ask('completion/complete', {
        ref,
        argument: { name, value },
        context: { arguments: { lang: 'fr' } },
      })
    ).completion.values;
  const note = { type: 'ref/resource', uri: 'notes://note/{id}{?lang}' };
  assert.deepEqual(await complete(note, 'lang', 'f'), ['fr']);
  assert.deepEqual(await complete(note, 'id', '4'), ['4:fr:POST']);
  assert.deepEqual(await complete({ type: 'ref/prompt', name: 'review' }, 'tone', 'b'), ['blunt']);
});

test('the registry describes the catalog', async (t) => {
  const registry = (await start(t)).app.get(McpRegistry);
  const remove: McpToolEntry = registry.getTools().find(({ name }) => name === 'remove_note')!;
  const { kind, method, path, scopes, readOnlyHint, destructiveHint, idempotentHint, inputSchema } =
    remove;
  assert.deepEqual(
    [
      kind,
      method,
      path,
      scopes,
      readOnlyHint,
      destructiveHint,
      idempotentHint,
      inputSchema.required,
    ],
    ['route', 'DELETE', '/notes/:id', ['notes:write'], false, true, true, ['id']],
  );
  assert.deepEqual(
    [remove.getMetadata(Audience), remove.getMetadata<string[]>('roles')],
    ['owners', ['admin']],
  );

  const [find, ...others] = registry.getTools({ server: 'second' });
  assert.deepEqual(
    [
      find?.title,
      find?.description,
      find?.tags,
      find?.openWorldHint,
      find?.outputSchema?.type,
      others,
    ],
    ['Find a note', 'Gives one note.', ['notes'], false, 'object', []],
  );
  assert.deepEqual(registry.toolForRoute('GET', '/notes/:id', { server: 'second' }), {
    name: 'find_note',
    endpoint: '/second',
  });

  const addressOf = ({ uri, uriTemplate, mimeType }: McpResourceEntry) =>
    `${uri ?? uriTemplate} ${mimeType}`;
  assert.deepEqual(registry.getResources().map(addressOf).sort(), [
    'files://{name} undefined',
    'notes://note/{id}{?lang} application/json',
    'notes://readme text/markdown',
  ]);
  const review: McpPromptEntry = registry.getPrompts().find(({ name }) => name === 'review')!;
  assert.deepEqual(
    [review.kind, review.arguments.map(({ name, required }) => [name, required])],
    ['standalone', [['tone', true]]],
  );
});

test('each call is an event, until the listener is removed', async (t) => {
  const { app, call } = await start(t);
  const events: McpToolCompleteEvent[] = [];
  const stop = app.get(McpEvents).on('mcp.tool.complete', (event) => events.push(event));
  await call('find_note', { id: 1 });
  await call('count', { plus: 'one' });
  stop();
  await call('count');
  assert.deepEqual(
    events.map(({ server, tool, route, outcome, durationMs }) => [
      server,
      tool,
      route,
      outcome,
      durationMs >= 0,
    ]),
    [
      ['default', 'find_note', 'GET /notes/:id', 'success', true],
      ['default', 'count', null, 'error', true],
    ],
  );
});
