import { Controller, Get, Headers } from '@nestjs/common';
import { McpTool } from 'nestjs-mcp-controllers';
import { adapters } from '../support/adapters.js';
import { resultOf, startApp } from '../support/app.js';
import { call, initialize, modern, rpc, send } from '../support/raw.js';

@Controller()
class TokensController {
  @Get('token')
  @McpTool({ name: 'token' })
  token(@Headers('authorization') token: string) {
    return { token };
  }
  @Get('admin')
  @McpTool({ name: 'admin' })
  admin() {
    return {};
  }
}

const authorizer = {
  authorize({ request }) {
    const [subject, role] = request.headers.authorization?.split(':') ?? [];
    return subject ? { subject, tools: role === 'admin' ? ['admin', 'token'] : ['token'] } : false;
  },
};

async function start(adapter, mcp) {
  const { url } = await startApp({
    adapter,
    controllers: [TokensController],
    mcp: { sessions: true, ...mcp },
  });
  const open = async (authorization = 'ada:admin', version?: string) =>
    (await send(url, { body: initialize(version), headers: { authorization } })).headers[
      'mcp-session-id'
    ];
  const use = (
    id?: string,
    { authorization = 'ada:admin', body = rpc('ping') as unknown, method = 'POST' } = {},
  ) =>
    send(url, {
      method,
      body: method === 'POST' ? body : undefined,
      headers: { authorization, 'mcp-session-id': id },
    });
  return { url, open, use };
}

describe.each(adapters)('MCP sessions on $name', (adapter) => {
  let server: Awaited<ReturnType<typeof start>>;
  beforeAll(async () => (server = await start(adapter, { authorizer })));

  it('need the id that `initialize` gives, until DELETE ends it', async () => {
    const id = await server.open();
    const pinged = await server.use(id);
    expect([pinged.headers['content-type'], pinged.json.result]).toEqual(['application/json', {}]);
    for (const method of ['POST', 'GET', 'DELETE']) {
      expect((await server.use(undefined, { method })).status).toBe(400);
      expect((await server.use('unknown', { method })).status).toBe(404);
    }
    expect((await server.use(id, { method: 'DELETE' })).status).toBe(200);
    expect((await server.use(id)).status).toBe(404);
  });

  it('end at a DELETE that has a Content-Type and no body', async () => {
    const id = await server.open();
    const headers = {
      authorization: 'ada',
      'mcp-session-id': id,
      'content-type': 'application/json',
    };
    expect((await send(server.url, { method: 'DELETE', headers })).status).toBe(200);
    expect((await server.use(id)).status).toBe(404);
  });

  it('judge each request by its own token', async () => {
    const id = await server.open('ada:admin');
    expect(resultOf((await server.use(id, { body: call('admin') })).json.result)).toEqual({});
    expect(
      (await server.use(id, { authorization: 'ada:viewer', body: call('admin') })).json.error
        .message,
    ).toContain('not found');
    expect(
      resultOf(
        (await server.use(id, { authorization: 'ada:viewer', body: call('token') })).json.result,
      ),
    ).toEqual({ token: 'ada:viewer' });
    expect((await server.use(id, { authorization: '' })).status).toBe(401);
    for (const method of ['POST', 'GET', 'DELETE'])
      expect((await server.use(id, { authorization: 'bob:admin', method })).status).toBe(404);
    expect((await server.use(id)).status).toBe(200);
  });

  it('take batches only on the revision that has them', async () => {
    const body = [rpc('ping', {}, 1), rpc('ping', {}, 2)];
    expect(
      (await server.use(await server.open(undefined, '2025-03-26'), { body })).json,
    ).toHaveLength(2);
    expect((await server.use(await server.open(undefined, '2025-11-25'), { body })).status).toBe(
      400,
    );
  });

  it('leave the modern revision stateless', async () => {
    const { json, headers } = await send(
      server.url,
      modern(call('token'), { authorization: 'ada' }),
    );
    expect([resultOf(json.result), headers['mcp-session-id']]).toEqual([
      { token: 'ada' },
      undefined,
    ]);
  });
});

describe('MCP sessions', () => {
  it("of anonymous callers are bound to the caller's credentials", async () => {
    const { open, use } = await start(undefined, {});
    const id = await open('key one');
    expect((await use(id, { authorization: 'key two' })).status).toBe(404);
    expect((await use(id, { authorization: 'key one' })).status).toBe(200);
  });

  it('expire when idle, counted from their last use', async () => {
    const { open, use } = await start(undefined, { sessions: { ttlMs: 60_000 } });
    jest.useFakeTimers({ doNotFake: ['nextTick', 'queueMicrotask', 'setImmediate'] });
    try {
      const id = await open();
      const statuses: number[] = [];
      for (const idleMs of [59_999, 59_999, 60_000]) {
        jest.advanceTimersByTime(idleMs);
        statuses.push((await use(id)).status);
      }
      expect(statuses).toEqual([200, 200, 404]);
    } finally {
      jest.useRealTimers();
    }
  });

  it('evict the least recently used', async () => {
    const { open, use } = await start(undefined, { sessions: { maxSessions: 2 } });
    const [first, second] = [await open(), await open()];
    await use(first);
    const third = await open();
    expect(
      await Promise.all([first, second, third].map(async (id) => (await use(id)).status)),
    ).toEqual([200, 404, 200]);
  });

  it('stay at 1,000 after 5,000 `initialize` requests and no DELETE', async () => {
    const { open, use } = await start(undefined, {});
    const ids: string[] = [];
    while (ids.length < 5000)
      ids.push(...(await Promise.all(Array.from({ length: 50 }, () => open()))));
    expect(
      await Promise.all([0, 3999, 4000, 4999].map(async (index) => (await use(ids[index])).status)),
    ).toEqual([404, 404, 200, 200]);
  }, 180_000);
});
