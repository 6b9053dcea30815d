import { once } from 'node:events';
import { connect } from 'node:net';
import { setImmediate } from 'node:timers/promises';
import { defineTool } from 'nestjs-mcp-controllers';
import { getProcessMemory } from '../../src/quota/process-memory.js';
import { eventually } from '../production/support.js';
import { adapters } from '../support/adapters.js';
import { startApp } from '../support/app.js';
import { gate } from '../support/raw.js';

const MIB = 2 ** 20;
const memory = getProcessMemory();
// The shares of a small heap, whatever this process has.
Object.assign(memory.unadmitted.rules, { total: 4 * MIB, largest: 2 * MIB });
Object.assign(memory.heavyRequests.rules, {
  total: 64 * MIB,
  share: 20 * MIB,
  largest: 48 * MIB,
  reserve: 0,
});
Object.assign(memory.buffers.rules, { total: 64 * MIB, share: 12 * MIB, reserve: 0 });

const authorizer = {
  authorize: ({ request }: any) =>
    request.headers['x-user'] !== undefined && { subject: request.headers['x-user'] },
};
const message = (name: string, padding = '') =>
  JSON.stringify({
    jsonrpc: '2.0',
    id: 1,
    method: 'tools/call',
    params: { name, _meta: { padding } },
  });
const post = (url: string, user: string, body: string) =>
  fetch(url, {
    method: 'POST',
    headers: { 'content-type': 'application/json', 'x-user': user },
    body,
  });

/** Sends a request by hand, and reads nothing until it is asked to. */
async function sendRaw(origin: string, head: string, body: string) {
  const socket = connect(Number(new URL(origin).port), '127.0.0.1').on('error', () => {});
  await once(socket, 'connect');
  socket.write(
    `POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n${head}\r\n\r\n${body}`,
  );
  return socket;
}

afterEach(() =>
  eventually(() => expect(Object.values(memory).map(({ used }) => used)).toEqual([0, 0, 0, 0, 0])),
);

describe.each(adapters)('on $name', (adapter) => {
  const ping = defineTool({ name: 'ping', execute: () => 'pong' });

  it('refuses the caller whose large requests fill their share, on any server, and serves others', async () => {
    const held = gate();
    const tools = [
      ping,
      defineTool({ name: 'hold', execute: () => held.opened.then(() => 'done') }),
    ];
    const [one, other] = [
      await startApp({ adapter, mcp: { authorizer, tools } }),
      await startApp({ adapter, mcp: { authorizer, tools } }),
    ];
    const padding = '['.repeat(198_000);
    const first = post(one.url, 'eve', message('hold', padding));
    await eventually(() => expect(memory.heavyRequests.used).toBeGreaterThan(0));

    const second = await post(other.url, 'eve', message('ping', padding));
    expect([second.status, await second.text()]).toEqual([
      429,
      expect.stringContaining("your share of the server's memory (20 MiB)"),
    ]);
    expect((await post(one.url, 'eve', message('ping'))).status).toBe(200);
    expect((await post(one.url, 'ada', message('ping', 'x'.repeat(100_000)))).status).toBe(200);
    held.open();
    expect(await (await first).text()).toContain('done');
  });

  it('refuses a request that would not fit the heap even alone', async () => {
    const { url } = await startApp({ adapter, mcp: { authorizer, tools: [ping] } });
    const refused = await post(url, 'eve', message('ping', '{},'.repeat(600_000)));
    expect([refused.status, await refused.text()]).toEqual([
      413,
      expect.stringContaining('over 96 MiB'),
    ]);
    expect((await post(url, 'eve', message('ping', 'x'.repeat(4_000_000)))).status).toBe(200);
  });

  it('drops the stalled body that is oldest when the pool is full', async () => {
    const { origin, url } = await startApp({ adapter, mcp: { authorizer, tools: [ping] } });
    const stall = async (expected: number) => {
      const head = `X-User: eve\r\nContent-Length: ${2 * MIB}`;
      const socket = await sendRaw(origin, head, '"'.padEnd(1.5 * MIB, 'x'));
      const answer = once(socket, 'data').then(String);
      await eventually(() => expect(memory.unadmitted.used).toBe(expected * MIB));
      return { socket, answer };
    };
    const [oldest, next] = [await stall(1.5), await stall(3)];
    expect((await post(url, 'ada', message('ping', 'x'.repeat(1.5 * MIB)))).status).toBe(200);
    expect(await oldest.answer).toMatch(/^HTTP\/1.1 503/);
    await eventually(() => expect(memory.unadmitted.used).toBe(1.5 * MIB));
    for (const { socket } of [oldest, next]) socket.destroy();
  });

  it('drops a stalled body at the deadline, but not one that waited for a busy server', async () => {
    const { origin } = await startApp({
      adapter,
      mcp: { authorizer, tools: [ping], limits: { timeoutMs: 1000 } },
    });
    const body = message('ping');
    const begin = () => sendRaw(origin, `X-User: eve\r\nContent-Length: ${body.length}`, '{');
    const stalled = await begin();
    expect(String(await once(stalled, 'data'))).toMatch(/^HTTP\/1.1 408/);
    await eventually(() => expect(stalled.destroyed).toBe(true));

    const prompt = await begin();
    // Not `eventually`: while that sleeps, a real stall could pass the deadline.
    for (let turn = 0; turn < 1e6 && memory.unadmitted.used === 0; turn++) await setImmediate();
    prompt.write(body.slice(1));
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1100);
    expect(String(await once(prompt, 'data'))).toMatch(/^HTTP\/1.1 200/);
    prompt.destroy();
  });

  it('refuses a caller who leaves answers unread, until they hang up', async () => {
    const large = defineTool({ name: 'large', execute: () => 'x'.repeat(9 * MIB) });
    const limits = { maxResultBytes: 10 * MIB };
    const { origin, url } = await startApp({
      adapter,
      mcp: { authorizer, tools: [ping, large], limits },
    });
    const body = message('large');
    const socket = await sendRaw(origin, `X-User: eve\r\nContent-Length: ${body.length}`, body);
    await eventually(() => expect(memory.buffers.used).toBeGreaterThan(12 * MIB));
    expect((await post(url, 'eve', message('ping'))).status).toBe(429);
    expect((await post(url, 'ada', message('ping'))).status).toBe(200);
    socket.destroy();
    await eventually(async () =>
      expect((await post(url, 'eve', message('ping'))).status).toBe(200),
    );
  });
});
