// nestjs-mcp-controllers/testing.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import {
  checkHttpParity,
  createMcpTestClient,
  McpParityError,
  type McpParityCase,
  type McpParityDifference,
  type McpParityOptions,
  type McpTestClientOptions,
} from 'nestjs-mcp-controllers/testing';
import { createApp } from './app.js';
import { Notes } from './notes.js';
import { ADA, BOB, namesOf } from './support.js';

test('the test client and the parity check need no port', async (t) => {
  const app = await (await createApp()).init();
  t.after(() => app.close());

  const second: McpTestClientOptions = { server: 'second', headers: ADA };
  const client = createMcpTestClient(app, second);
  assert.deepEqual(namesOf(await client.listTools()), ['find_note']);
  await client.close();

  const list: McpParityCase = { name: 'the list', tool: 'get_notes', request: { url: '/notes' } };
  const update: McpParityCase = {
    tool: 'update_note',
    arguments: { id: 1, title: 'New' },
    headers: BOB,
    status: 200,
    request: {
      method: 'PATCH',
      url: '/notes/1',
      headers: { 'x-trace': '1' },
      body: { title: 'New', owner: 'bob', source: 'agent' },
    },
  };
  const options: McpParityOptions = { headers: ADA, reset: () => (app.get(Notes).reads = 0) };
  await checkHttpParity(app, [list, update], options);
  await checkHttpParity(app, [list], { headers: ADA, varying: ['read'] });
  await checkHttpParity(app, [{ ...list, varying: ['body.*.read'] }], { headers: ADA });

  app.get(Notes).reads = 0;
  const error = await checkHttpParity(app, [list, { ...update, name: 'the update', status: 201 }], {
    headers: ADA,
  }).catch((thrown: unknown) => thrown);
  assert.ok(error instanceof McpParityError);
  const differences: McpParityDifference[] = [
    { case: 'the list', at: 'body.0.read', tool: 2, http: 1 },
    { case: 'the update', at: 'status', tool: 200, http: 200, expected: 201 },
  ];
  assert.deepEqual([error.name, error.differences], ['McpParityError', differences]);
  assert.equal(new McpParityError(differences).message, error.message);
});
