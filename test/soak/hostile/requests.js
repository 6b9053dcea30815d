import assert from 'node:assert/strict';
import { once } from 'node:events';
import { connect } from 'node:net';

export const MIB = 2 ** 20;
/** Just within `limits.maxBodyBytes`. */
export const FULL = 4 * MIB - 2000;
export const NO_CREDENTIALS = { headers: { authorization: '' } };
export const TASKS = {
  'io.modelcontextprotocol/clientCapabilities': {
    extensions: { 'io.modelcontextprotocol/tasks': {} },
  },
};

export const rpc = (method, params, id = 1) => ({ jsonrpc: '2.0', id, method, params });
export const call = (name, args, id) => rpc('tools/call', { name, arguments: args }, id);

/** The JSON that takes the most memory for its bytes. */
export const emptyObjects = (bytes) => Array(Math.floor(bytes / 3)).fill({});
export const bytesOf = (message) => Buffer.from(JSON.stringify(message));

export const atOnce = (count, run) =>
  Promise.all(Array.from({ length: count }, (_, index) => run(index)));

/** Runs `count` times, `width` at once. */
export async function inLanes(count, width, run) {
  const results = [];
  let next = 0;
  await atOnce(width, async () => {
    while (next < count) results.push(await run(next++));
  });
  return results;
}

/** An answer as one line: its HTTP status, and the start of its messages. */
export const gistOf = ({ status, messages = [] }) =>
  `${status} ${JSON.stringify(messages, (_, value) => (typeof value === 'string' ? value.slice(0, 600) : value))}`;

export function expect(answers, pattern) {
  for (const answer of [answers].flat()) {
    const gist = gistOf(answer);
    assert.ok(pattern.test(gist), `Expected ${pattern}, got ${gist}`);
  }
}

export const countOf = (answers, pattern) =>
  answers.filter((answer) => pattern.test(gistOf(answer))).length;

export const listen = (caller, notifications = { toolsListChanged: true }) =>
  caller.modern('subscriptions/listen', { notifications }, { unread: true });

export const startTask = (caller, _meta) =>
  caller.modern('tools/call', { name: 'job', _meta: { ...TASKS, ..._meta } });

export const cancelTask = (caller, { result: { taskId } }) =>
  caller.modern('tasks/cancel', { taskId, _meta: TASKS });

/** Gives an upload URL, and the call that uses its file. */
export async function askForUpload(caller) {
  const attach = (file, options) =>
    caller.post('/mcp', call('attach', { body: { name: 'a', ...file } }), options);
  const { result } = await attach();
  const [ticket] = JSON.parse(result.content[0].text).error.details.uploads;
  return {
    url: new URL(ticket.url).pathname,
    use: (options) => attach({ upload: ticket.upload }, options),
  };
}

export async function upload(caller, bytes) {
  const { url, use } = await askForUpload(caller);
  const headers = { 'content-type': 'application/octet-stream' };
  return { ...(await caller.post(url, bytes, { method: 'PUT', headers })), use };
}

export const register = (caller, metadata) =>
  caller.post(
    '/login/oauth/register',
    { redirect_uris: [`${caller.origin}/back`], token_endpoint_auth_method: 'none', ...metadata },
    NO_CREDENTIALS,
  );

export async function cancelAll(caller, tasks) {
  for (const task of tasks) expect(await cancelTask(caller, task), /"result"/);
}

/** For what Node's own client would not send. */
export async function connectTo(origin) {
  const socket = connect(Number(new URL(origin).port), '127.0.0.1');
  await once(socket, 'connect');
  return socket;
}
