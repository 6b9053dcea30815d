import assert from 'node:assert/strict';
import { once } from 'node:events';

import { setTimeout as sleep } from 'node:timers/promises';
import {
  askForUpload,
  atOnce,
  bytesOf,
  call,
  cancelAll,
  connectTo,
  countOf,
  emptyObjects,
  expect,
  FULL,
  inLanes,
  listen,
  MIB,
  NO_CREDENTIALS,
  register,
  rpc,
  startTask,
  upload,
} from './requests.js';

/** About the most bytes of empty objects that the soak's heap admits in one request. */
const HEAVIEST = 1.8 * MIB;
const TOO_HEAVY = /^413 .*so many objects/;
const TOO_LARGE = /^413 .*limits\.maxBodyBytes/;

/** Other kinds run at the same time, and may together fill the memory that all callers share. */
const NO_MEMORY = "server's memory";
const orNoMemory = (pattern) => new RegExp(`${pattern.source}|${NO_MEMORY}`);

const initialize = (caller, capabilities) => {
  const clientInfo = { name: 'soak', version: '1' };
  const params = { protocolVersion: '2025-11-25', capabilities, clientInfo };
  const body = bytesOf(rpc('initialize', params));
  return () => caller.post('/sessions', body);
};
const inSessionOf = ({ headers }) => ({ headers: { 'mcp-session-id': headers['mcp-session-id'] } });
const endSession = (caller, opened) =>
  caller.post('/sessions', undefined, { method: 'DELETE', ...inSessionOf(opened) });
const hangUpAll = (streams) => streams.forEach(({ hangUp }) => hangUp?.());

/**
 * Each kind runs with `scale` 1 and 10, and checks the answers that it gets. `newCaller()` gives a
 * caller with a subject of its own. These kinds run beside each other.
 */
export const KINDS = {
  async 'a huge nested DTO with a typo, which the guard refuses'(newCaller, scale) {
    const body = call('order', { lines: emptyObjects(HEAVIEST * scale), typo: 1 });
    expect(
      await newCaller().post('/mcp', body),
      scale > 1 ? TOO_LARGE : orNoMemory(/^200 .*"isError":true/),
    );
  },

  async 'a huge nested DTO, which the guard refuses'(newCaller, scale) {
    const full = call('order', { lines: emptyObjects(FULL) });
    expect(await newCaller().post('/mcp', full), orNoMemory(TOO_HEAVY));
    const body = call('order', { lines: emptyObjects(HEAVIEST * scale) });
    expect(await newCaller().post('/mcp', body), scale > 1 ? TOO_LARGE : orNoMemory(/^200 .*403/));
  },

  async 'long text for a pattern'(newCaller, scale) {
    const email = '@'.repeat(80_000 * scale);
    for (const args of [{ email }, { email, typo: 1 }])
      expect(await newCaller().post('/mcp', call('order', args)), /^200 .*"isError":true/);
  },

  async 'full bodies at once, with no credentials'(newCaller, scale) {
    const body = bytesOf(call('order', { lines: emptyObjects(FULL) }));
    expect(
      await atOnce(3 * scale, () => newCaller().post('/mcp', body, NO_CREDENTIALS)),
      orNoMemory(/^401/),
    );
  },

  async 'full bodies at once, with credentials'(newCaller, scale) {
    const body = bytesOf(
      rpc('ping', { _meta: { padding: emptyObjects(Math.min(HEAVIEST, FULL / scale)) } }),
    );
    expect(await atOnce(3 * scale, () => newCaller().post('/mcp', body)), orNoMemory(/^200/));
  },

  async 'an id or a name that fills the body'(newCaller, scale) {
    // One such character makes V8 keep two bytes for each.
    const text = '€'.padEnd(FULL, 'x');
    for (const body of [rpc('ping', {}, text), call(text)].map(bytesOf)) {
      const answers = await atOnce(4 * scale, () => newCaller().post('/mcp', body, NO_CREDENTIALS));
      expect(answers, orNoMemory(/^401/));
      expect(await newCaller().post('/mcp', body), orNoMemory(/^413 .*names and URIs/));
    }
  },

  async 'POSTs in a pipeline, then a hang-up'(newCaller, scale) {
    const { origin, tenant } = newCaller();
    const body = JSON.stringify(call('wait')).padEnd(10_000);
    await inLanes(20 * scale, 20, async (index) => {
      const token = index % 2 ? tenant : 'unknown';
      const head = `Host: localhost\r\nAuthorization: Bearer ${token}\r\nContent-Type: application/json\r\nContent-Length: ${body.length}`;
      const socket = await connectTo(origin);
      socket.write(`POST /mcp HTTP/1.1\r\n${head}\r\n\r\n${body}`.repeat(4));
      await sleep(100);
      socket.destroy();
    });
  },

  async 'a body that breaks off'(newCaller, scale) {
    const options = { headers: { 'content-length': FULL }, meddle: (hangUp) => hangUp() };
    const start = Buffer.from('{"a":"'.padEnd(MIB, 'x'));
    await atOnce(5 * scale, () => newCaller().post('/mcp', start, options));
  },

  async 'huge capabilities in each initialize'(newCaller, scale) {
    const caller = newCaller();
    const open = initialize(caller, { experimental: { a: { text: 'x'.repeat(FULL) } } });
    const answers = await inLanes(13 * scale, 1, open);
    expect(answers, orNoMemory(/^200/));
    const opened = answers.filter(({ status }) => status === 200);
    const extensions = { a: { list: emptyObjects(40_000 * scale) } };
    expect(await initialize(caller, { extensions })(), /^413 .*keeps at most/);
    expect(await inLanes(opened.length, 3, (index) => endSession(caller, opened[index])), /^200/);
  },

  async 'a progress loop for clients that do not read'(newCaller, scale) {
    const params = { name: 'count', _meta: { progressToken: 1 } };
    const streams = await atOnce(2 * scale, (index) =>
      newCaller()[index % 2 ? 'modern' : 'legacy']('tools/call', params, { unread: true }),
    );
    expect(streams, /^200/);
    await sleep(2000);
    hangUpAll(streams);
  },

  async 'notifications for listeners that do not read'(newCaller, scale) {
    const caller = newCaller();
    const uris = ['a', 'b'].map((name) => `repo://${caller.tenant}/${name.repeat(8000)}`);
    const streams = await atOnce(10 * scale, () => listen(caller, { resourceSubscriptions: uris }));
    expect(streams, /^200/);
    expect(await caller.post('/changes', { uris, times: 400 }), /^201/);
    hangUpAll(streams);
  },

  async 'streams opened by heavy requests'(newCaller, scale) {
    const caller = newCaller();
    const notifications = { toolsListChanged: true, padding: emptyObjects(64_000) };
    const streams = await inLanes(25 * scale, 10, () => listen(caller, notifications));
    expect(streams, orNoMemory(/^(200|413 .*at most)/));
    hangUpAll(streams);
  },

  async 'a long URI that matches no template'(newCaller, scale) {
    const body = rpc('resources/read', { uri: `repo://${'a/'.repeat(1000 * scale)}?` });
    expect(await atOnce(10, () => newCaller().post('/mcp', body)), /not found/i);
  },

  async 'a batch of the largest results'(newCaller, scale) {
    const batch = Array.from({ length: 20 * scale }, (_, id) => call('image', {}, id));
    // When other kinds fill the memory for unread answers, the server hangs up on the largest.
    const answer = await newCaller()
      .post('/mcp', batch)
      .catch((error) => assert.equal(error.message, 'aborted'));
    if (!answer && scale === 1) return;
    expect(answer, scale > 1 ? /^400 .*limits\.maxBatch/ : orNoMemory(/^200 .*together over/));
  },

  async 'the largest results for clients that do not read'(newCaller, scale) {
    // A batch goes through the SDK, and a single call does not.
    const answers = await atOnce(2 * scale, (index) =>
      newCaller().post('/mcp', index % 2 ? [call('image')] : call('image'), { unread: true }),
    );
    expect(answers, /^200/);
    hangUpAll(answers);
  },

  async 'deep arguments as JSON text'(newCaller, scale) {
    const deep = `{"lines":${'['.repeat(2000 * scale)}${']'.repeat(2000 * scale)}}`;
    const ways = [
      call('order', deep),
      call('order', { lines: deep }),
      call('call_write_tool', { name: 'order', arguments: deep }),
    ];
    for (const body of ways) expect(await newCaller().post('/mcp', body), /limits\.maxDepth/);
  },

  async 'a batch that holds its own cancellation'(newCaller, scale) {
    const cancel = { jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: 1 } };
    const batch = [call('note', { nonce: 'kept' }), cancel];
    expect(await atOnce(5 * scale, () => newCaller().post('/mcp', batch)), /^200 .*kept/);
  },

  async 'long searches, each with new words'(newCaller, scale) {
    const caller = newCaller();
    const answers = await inLanes(100, 5, (index) => {
      const words = Array.from(
        { length: 70 * scale },
        (_, at) => `w${caller.number}x${index}y${at}`,
      );
      return caller.post('/mcp', call('search_tools', { query: words.join(' '), limit: 50 }));
    });
    expect(answers, scale > 1 ? /at most 1000 characters/ : /"result":\[/);
  },

  async 'call_read_tool with the most fields'(newCaller, scale) {
    const fields = Array.from({ length: 100 * scale }, (_, index) =>
      `tags${index}`.padEnd(500, '.a'),
    );
    const selections = [{ fields }, { find: 'é'.repeat(200 * scale) }];
    for (const selection of selections) {
      const body = call('call_read_tool', { name: 'rows', ...selection });
      const answers = await atOnce(3, () => newCaller().post('/mcp', body));
      expect(answers, scale > 1 ? /at most/ : /"structuredContent"/);
    }
  },

  async 'large uploads at once'(newCaller, scale) {
    const caller = newCaller();
    const bytes = Buffer.alloc(10 * MIB * scale);
    const answers = await atOnce(scale > 1 ? 1 : 7, () => upload(caller, bytes));
    expect(answers, scale > 1 ? /^413 .*maxBinaryBytes/ : orNoMemory(/^200/));
    for (const { status, use } of answers)
      if (status === 200) expect(await use(), /"result":10485760|upload_not_found/);
  },

  async 'more tasks than one subject may have'(newCaller, scale) {
    const caller = newCaller();
    const answers = await inLanes(12 * scale, 1, () => startTask(caller));
    expect(answers.slice(10), /limits\.maxTasksPerSubject/);
    await cancelAll(caller, answers.slice(0, 10));
  },

  async 'tasks from heavy requests'(newCaller, scale) {
    const padding = emptyObjects(MIB / scale);
    const callers = Array.from({ length: scale > 1 ? 2 : 1 }, newCaller);
    const answers = await atOnce(callers.length, (index) =>
      inLanes(3, 1, () => startTask(callers[index], { padding })),
    );
    expect(answers.flat(), orNoMemory(/"taskId"/));
    for (const [index, caller] of callers.entries())
      await cancelAll(
        caller,
        answers[index].filter(({ result }) => result?.taskId),
      );
  },

  async 'an upload in chunks of one byte'(newCaller, scale) {
    const caller = newCaller();
    const { url, use } = await askForUpload(caller);
    const size = 100_000 * scale;
    const socket = await connectTo(caller.origin);
    const head = 'Host: localhost\r\nTransfer-Encoding: chunked';
    socket.write(`PUT ${url} HTTP/1.1\r\n${head}\r\n\r\n${'1\r\nx\r\n'.repeat(size)}0\r\n\r\n`);
    const [answer] = await once(socket, 'data', { signal: AbortSignal.timeout(120_000) });
    socket.destroy();
    assert.match(answer.toString(), /^HTTP\/1.1 200/);
    expect(await use(), new RegExp(`"result":${size}\\b`));
  },

  async 'large registrations of OAuth clients'(newCaller, scale) {
    const caller = newCaller();
    const metadata = { client_name: 'x'.repeat(7000 * scale) };
    expect(await inLanes(100, 5, () => register(caller, metadata)), /^(201|400|413|429)/);
  },
};

/** These fill a limit that all callers share, so each runs alone, beside the ordinary calls. */
export const FLOODS = {
  async 'unanswered `confirm` calls, padded with brackets, to two servers'(newCaller) {
    const caller = newCaller();
    const opened = await initialize(caller, { elicitation: {} })();
    const padded = (id) =>
      rpc('tools/call', { name: 'careful', _meta: { padding: '['.repeat(198_000) } }, id);
    const held = await caller.post('/sessions', padded(1), {
      ...inSessionOf(opened),
      unread: true,
    });
    expect(held, /^200/);
    expect(await caller.post('/sessions', padded(2), inSessionOf(opened)), /^429 .*your share/);
    expect(await caller.post('/mcp', padded(3)), /^429 .*your share/);
    held.hangUp();
    await endSession(caller, opened);
  },

  async '250 connections with no credentials that send 3.9 MiB each and stall'(newCaller) {
    const { origin } = newCaller();
    const head = `POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: ${4 * MIB}\r\n\r\n`;
    const start = Buffer.from(head + '"'.padEnd(3.9 * MIB, 'x'));
    const answers = await atOnce(250, async () => {
      const socket = await connectTo(origin);
      socket.on('error', () => {}).write(start);
      const [answer] = await once(socket, 'data', { signal: AbortSignal.timeout(60_000) });
      return { socket, text: answer.toString() };
    });
    for (const { socket } of answers) socket.destroy();
    for (const { text } of answers) assert.match(text, /^HTTP\/1.1 401/);
  },
  async 'more streams than one subject, and than all, may have'(newCaller) {
    const first = newCaller();
    const own = await inLanes(1024, 20, () => listen(first));
    assert.equal(countOf(own, /^429 .*limits\.maxStreamsPerSubject/), 1024 - 256);
    const others = Array.from({ length: 10 }, newCaller);
    const rest = await inLanes(800, 20, (index) => listen(others[index % 10]));
    assert.equal(countOf(rest, /^503 .*limits\.maxStreams\b/), 800 + 256 - 1024);
    hangUpAll([...own, ...rest]);
  },

  async 'more MCP sessions than one subject, and than all, may have'(newCaller) {
    const callers = Array.from({ length: 5 }, newCaller);
    const capabilities = { extensions: { a: { text: 'x'.repeat(7000), list: emptyObjects(270) } } };
    const callerAt = (index) => callers[Math.floor(index / 260)];
    const opened = [];
    await inLanes(1300, 10, async (index) => {
      opened[index] = await initialize(callerAt(index), capabilities)();
    });
    expect(opened, /^200/);
    const ends = await inLanes(1300, 10, (index) => endSession(callerAt(index), opened[index]));
    expect(ends, /^(200|404)/);
    assert.ok(countOf(ends, /^200/) <= 1000, 'Over 1,000 MCP sessions were open');
  },
};
