import assert from 'node:assert/strict';
import { call, cancelTask, expect, listen, rpc, startTask, upload } from './requests.js';

const expectNonce = (answer, nonce) => expect(answer, new RegExp(`^200 .*"nonce":"${nonce}"`));
const note = (nonce) => ({ name: 'note', arguments: { nonce } });

/** What callers do beside the hostile traffic. Each must get its right answer. */
export const ORDINARY = {
  'call, 2025': async (caller, nonce) =>
    expectNonce(await caller.legacy('tools/call', note(nonce)), nonce),
  'call, 2026': async (caller, nonce) =>
    expectNonce(await caller.modern('tools/call', note(nonce)), nonce),
  // It is never renewed, so it must outlast the floods of MCP sessions.
  'call in an MCP session': async (caller, nonce) => {
    const headers = await caller.session();
    expectNonce(await caller.post('/sessions', call('note', { nonce }), { headers }), nonce);
  },
  'call of 50 kB': async (caller, nonce) =>
    expectNonce(
      await caller.post('/mcp', JSON.stringify(call('note', { nonce })).padEnd(50_000)),
      nonce,
    ),
  progress: async (caller, nonce) => {
    const params = { name: 'report', arguments: { nonce }, _meta: { progressToken: 1 } };
    expectNonce(await caller.modern('tools/call', params), nonce);
  },
  REST: async (caller, nonce) =>
    assert.equal((await caller.post('/notes', { nonce })).nonce, nonce),
  'a mistake': async (caller) =>
    expect(await caller.post('/mcp', call('note', { nonce: {} })), /nonce.* must be/),
  resource: async (caller, nonce) =>
    expect(
      await caller.post('/mcp', rpc('resources/read', { uri: `repo://a/${nonce}` })),
      /"text"/,
    ),
  search: async (caller) =>
    expect(await caller.post('/mcp', call('search_tools', { query: 'note' })), /"name":"note"/),
};

/** These share a limit for all callers with a hostile kind, so they run only before and after. */
export const ORDINARY_WHEN_CALM = {
  stream: async (caller) => (await listen(caller)).hangUp(),
  task: async (caller) => expect(await cancelTask(caller, await startTask(caller)), /"result"/),
  upload: async (caller) =>
    expect(await (await upload(caller, Buffer.from('abc'))).use(), /"result":3\b/),
};
