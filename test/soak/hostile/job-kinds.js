import assert from 'node:assert/strict';
import { atOnce, call, connectTo, countOf, expect, inLanes } from './requests.js';

const MAX_STALL_MS = 100;
const BUSY = 'too_many_scripts';

/** Each script, and the limit that must end it. */
const SCRIPTS = [
  ['for (;;) {}', 'maxComputeMs'],
  ['for (;;) new Promise(() => { for (;;) {} })', 'maxComputeMs'],
  ['const kept = []; for (;;) kept.push(new Uint8Array(1e6).fill(1))', 'maxMemoryBytes'],
  ['const kept = []; for (;;) kept.push(await call("rows"))', 'maxMemoryBytes|maxComputeMs'],
  ['const recurse = () => recurse(); recurse()', 'stack'],
  ['for (;;) call("pages", { page: 1 })', 'maxCalls'],
  ['for (;;) await all("pages")', 'maxCalls|maxComputeMs'],
  ['for (;;) console.log("x".repeat(1e6))', 'maxComputeMs'],
];

const run = (caller, script) => caller.post('/mcp', call('run_script', { script }));
const expectEnd = (answers, limit) => expect(answers, new RegExp(`${limit}|${BUSY}`));

/** These run one after the other, so that a stall of the event loop is theirs. */
export const JOB_KINDS = {
  async 'scripts that loop, allocate, recurse and flood calls'(newCaller, { isAlone }) {
    const [caller, neighbour] = [newCaller(), newCaller()];
    // The first script loads the engine.
    expect(await run(neighbour, 'return 6 * 7'), /"result":42/);
    await neighbour.post('/delay', {});
    await inLanes(SCRIPTS.length, 2, async (index) => {
      const [script, limit] = SCRIPTS[index];
      const [answer, beside] = await Promise.all([
        run(newCaller(), script),
        run(neighbour, 'return 6 * 7'),
      ]);
      expect(answer, new RegExp(limit));
      expect(beside, /"result":42/);
    });
    const flood = await atOnce(20, () => run(caller, SCRIPTS[0][0]));
    expectEnd(flood, 'maxComputeMs');
    assert.ok(countOf(flood, new RegExp(BUSY)) >= 15, 'One caller ran many scripts at once.');

    const { longestMs } = await neighbour.post('/delay', {});
    console.log(`  The event loop's longest delay beside scripts: ${Math.round(longestMs)} ms`);
    // Beside another app, the delay is mostly the wait for a core.
    if (isAlone) assert.ok(longestMs < MAX_STALL_MS, `The event loop stalled for ${longestMs} ms.`);
  },

  async 'twenty reads of all pages at once'(newCaller) {
    const caller = newCaller();
    const all = call('call_read_tool', { name: 'pages', all: true, find: 'Row 9999' });
    expect(await atOnce(20, () => caller.post('/mcp', all)), /10000 rows in 100 pages/);
  },

  async 'downloads that are never read'(newCaller) {
    const caller = newCaller();
    const { result } = await caller.modern('tools/call', { name: 'pdf' });
    const { pathname } = new URL(result.content[0].uri);
    const sockets = await atOnce(30, async () => {
      const socket = await connectTo(caller.origin);
      socket.on('error', () => {}).write(`GET ${pathname} HTTP/1.1\r\nHost: localhost\r\n\r\n`);
      return socket;
    });
    const other = await newCaller().modern('tools/call', { name: 'pdf' });
    const response = await fetch(caller.origin + new URL(other.result.content[0].uri).pathname);
    assert.equal((await response.arrayBuffer()).byteLength, other.result.content[0].size);
    for (const socket of sockets) socket.destroy();
  },
};
