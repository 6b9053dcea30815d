import assert from 'node:assert/strict';
import { createHash, randomUUID } from 'node:crypto';
import { call, cancelTask, expect, listen, register, rpc, startTask, upload } from './requests.js';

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
  'call of 100 kB': async (caller, nonce) =>
    expectNonce(
      await caller.post('/mcp', JSON.stringify(call('note', { nonce })).padEnd(100_000)),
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
  task: async (caller) => {
    const started = await startTask(caller);
    expect(started, /"taskId"/);
    expect(await cancelTask(caller, started), /"result"/);
  },
  upload: async (caller) =>
    expect(await (await upload(caller, Buffer.from('abc'))).use(), /"result":3\b/),
  // Not each time, since a grant has a rate limit of its own.
  'a refresh': async (caller) => {
    if (Date.now() - caller.refreshedAt < REFRESH_EVERY_MS) return;
    await askForTokens(caller, { grant_type: 'refresh_token', refresh_token: caller.refreshToken });
  },
};

/**
 * A flood may rightly fill the limit that all streams, or all scripts, share. So these run only
 * before and after. The first script also loads the engine, whose code is no growth of the heap.
 */
export const ORDINARY_WHEN_CALM = {
  script: async (caller) => {
    const script = 'return (await all("pages")).length';
    expect(await caller.post('/mcp', call('run_script', { script })), /"result":10000/);
  },
  stream: async (caller) => (await listen(caller)).hangUp(),
};

const REFRESH_EVERY_MS = 10_000;
const RESOURCE = 'http://localhost/login';

async function askForTokens(caller, grant) {
  const body = new URLSearchParams({ ...grant, client_id: caller.clientId, resource: RESOURCE });
  const response = await fetch(`${caller.origin}/login/oauth/token`, { method: 'POST', body });
  const answer = await response.json();
  assert.equal(response.status, 200, JSON.stringify(answer));
  Object.assign(caller, { refreshToken: answer.refresh_token, refreshedAt: Date.now() });
}

/** Connects the caller's agent through the login's pages, as a browser would. */
export async function signIn(caller) {
  caller.clientId = (await register(caller)).client_id;
  const [code_verifier, redirect_uri] = [randomUUID().repeat(2), `${caller.origin}/back`];
  const query = new URLSearchParams({
    client_id: caller.clientId,
    response_type: 'code',
    redirect_uri,
    code_challenge: createHash('sha256').update(code_verifier).digest('base64url'),
    code_challenge_method: 'S256',
    resource: RESOURCE,
  });
  const cookies = new Map();
  let [url, body] = [new URL(`${RESOURCE}/oauth/authorize?${query.toString()}`), undefined];
  for (let hop = 0; hop < 10 && url.pathname !== '/back'; hop++) {
    const headers = { cookie: [...cookies.values()].join('; ') };
    const init = { ...(body && { method: 'POST', body }), headers, redirect: 'manual' };
    const response = await fetch(caller.origin + url.pathname + url.search, init);
    for (const line of response.headers.getSetCookie())
      cookies.set(line.split('=')[0], line.split(';')[0]);
    const html = await response.text();
    const hidden = [...html.matchAll(/type="hidden" name="(\w+)" value="(.*?)"/g)].map((match) =>
      match.slice(1),
    );
    const typed = html.includes('type="password"')
      ? { username: caller.tenant, password: 'any' }
      : { decision: 'allow' };
    const location = response.headers.get('location');
    body = location ? undefined : new URLSearchParams([...hidden, ...Object.entries(typed)]);
    url = new URL(location ?? /<form method="post" action="(.*?)"/.exec(html)[1], url);
  }
  const code = url.searchParams.get('code');
  await askForTokens(caller, {
    grant_type: 'authorization_code',
    code,
    code_verifier,
    redirect_uri,
  });
}
