import { setTimeout as sleep } from 'node:timers/promises';
import { inspect } from 'node:util';
import { Logger } from '@nestjs/common';
import { Redis } from 'ioredis';
import { defineTool, McpModule, McpRegistry, type McpStore } from 'nestjs-mcp-controllers';
import { createRedisStore } from 'nestjs-mcp-controllers/redis';
import { RateLimiter } from '../../src/store/rate-limiter.js';
import { startApp } from '../support/app.js';
import { createRedis, describeWithRedis } from './children.js';
import { eventually, list } from './support.js';

Logger.overrideLogger(false);

const MINUTE = 60_000;
// A busy test machine must not pass for an outage.
const PATIENT = { timeoutMs: 10_000 };
const tools = [defineTool({ name: 'ping', execute: () => 'pong' })];

it.each<[any, any, string]>([
  [undefined, {}, '`connection`'],
  ['cache:6379', {}, '`connection`'],
  [{ host: undefined }, {}, '`connection`'],
  ['redis://cache', { keyPrefix: 'x' }, '`keyPrefix` is not an option'],
])('refuses the connection %j with %j', (connection, options, problem) => {
  expect(() => createRedisStore(connection, options)).toThrow(problem);
});

describeWithRedis('the Redis store', () => {
  let redis: Awaited<ReturnType<typeof createRedis>>;
  const closers: (() => unknown)[] = [];
  beforeEach(async () => {
    redis = await createRedis();
    await redis.start();
  });
  afterEach(async () => {
    for (const close of closers.splice(0)) await close();
  });

  const command = async (name: string, ...args: string[]): Promise<any> => {
    const client = new Redis(redis.url);
    return client.call(name, ...args).finally(() => client.disconnect());
  };
  const connections = async () => (await command('CLIENT', 'LIST')).trim().split('\n').length - 1;
  const open = async (options = {}) => {
    const store = createRedisStore(redis.url, { ...PATIENT, ...options });
    const heard: string[] = [];
    closers.push(await store.subscribe((message) => heard.push(message)));
    await recovered(store);
    return Object.assign(store, { heard });
  };
  let fresh = 0;
  const recovered = (store: McpStore) =>
    eventually(async () =>
      expect(await store.claim(`fresh-${fresh++}`, MINUTE, Date.now())).toBe(true),
    );

  it('gives a claim to one of many, until it expires', async () => {
    const stores = [await open(), await open()];
    const claim = (index: number) => stores[index % 2].claim('key', MINUTE, Date.now());
    const verdicts = await Promise.all(Array.from({ length: 20 }, (_, index) => claim(index)));
    expect(verdicts.filter(Boolean)).toHaveLength(1);
    await stores[0].claim('brief', 20, Date.now());
    await sleep(50);
    expect(await stores[1].claim('brief', 20, Date.now())).toBe(true);
  });

  it.each<[string, () => Promise<unknown>]>([
    ['restarts empty', () => redis.stop().then(() => redis.start())],
    ['is flushed', () => command('FLUSHALL')],
  ])('refuses what was issued before Redis %s', async (_, lose) => {
    const store = await open();
    const issuedAt = Date.now();
    expect(await store.claim('used', MINUTE, issuedAt)).toBe(true);
    await lose();
    await recovered(store);
    for (const one of [store, await open()])
      await expect(one.claim('used', MINUTE, issuedAt)).rejects.toThrow(
        'may have been used already',
      );
  });

  it('refuses a claim that a restored snapshot lacks', async () => {
    const store = await open();
    const issuedAt = Date.now();
    await command('SAVE');
    await store.claim('used', MINUTE, issuedAt);
    await redis.stop();
    await redis.start();
    await recovered(store);
    await expect(store.claim('used', MINUTE, issuedAt)).rejects.toThrow(
      'may have been used already',
    );
  });

  it('honours what was issued before a dropped connection, or before this replica started', async () => {
    const store = await open();
    const issuedAt = Date.now();
    await command('CLIENT', 'KILL', 'TYPE', 'normal');
    await recovered(store);
    expect(await store.claim('one', MINUTE, issuedAt)).toBe(true);
    expect(await (await open()).claim('other', MINUTE, issuedAt)).toBe(true);
  });

  it('shares a rate limit, with a window in milliseconds', async () => {
    const limit = { limit: 3, windowMs: MINUTE };
    const [a, b] = [
      new RateLimiter((await open()).records, limit),
      new RateLimiter((await open()).records, limit),
    ];
    expect([
      await a.consume('ada', 2),
      await b.consume('ada', 1),
      await b.consume('bob', 1),
    ]).toEqual([0, 0, 0]);
    expect(await a.consume('ada', 1)).toBeGreaterThan(MINUTE / 2);

    const brief = new RateLimiter((await open()).records, { limit: 1, windowMs: 200 });
    const waitMs = await brief.consume('eve', 2);
    expect(waitMs).toBeGreaterThan(0);
    expect(waitMs).toBeLessThanOrEqual(200);
  });

  it('keeps prefixes apart, and versions its keys and channel', async () => {
    const [a, b, other] = [await open(), await open(), await open({ prefix: 'other' })];
    await new RateLimiter(a.records, { limit: 1, windowMs: MINUTE }).consume('ada', 1);
    await a.publish('from a');
    await eventually(() => expect(b.heard).toEqual(['from a']));
    await b.publish('from b');
    await eventually(() => expect(a.heard).toEqual(['from a', 'from b']));
    expect(other.heard).toEqual([]);
    expect((await command('KEYS', '*')).sort()).toEqual([
      'mcp:v1:claims',
      'mcp:v1:group:rate:ada',
      'mcp:v1:rate:ada',
      'mcp:v1:record:8:rate:ada:end',
      'other:v1:claims',
    ]);
    expect((await command('PUBSUB', 'CHANNELS')).sort()).toEqual([
      'mcp:v1:notices',
      'other:v1:notices',
    ]);
  });

  it('reads a reply that has arrived, though the event loop was busy past the deadline', async () => {
    const { records } = await open({ timeoutMs: 500 });
    const total = records.add('busy', 1, MINUTE);
    // Lets the command leave, and reads no input.
    for (let turn = 0; turn < 10; turn++) await Promise.resolve();
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 700);
    expect(await total).toBe(1);
    expect(await records.add('busy', 1, MINUTE)).toBe(2);
  });

  it('stops waiting for a Redis that has gone silent, and comes back with it', async () => {
    const store = await open({ timeoutMs: 500 });
    const limiter = new RateLimiter(store.records, { limit: 1, windowMs: MINUTE });
    redis.signal('SIGSTOP');
    const [waitMs] = await Promise.all([
      limiter.consume('ada', 1),
      expect(store.claim('key', MINUTE, Date.now())).rejects.toThrow(),
    ]);
    expect(waitMs).toBe(0);
    await eventually(() =>
      expect(store.claim('key', MINUTE, Date.now())).rejects.toThrow('not connected'),
    );
    expect(await limiter.consume('ada', 1)).toBeGreaterThan(0);
    redis.signal('SIGCONT');
    await recovered(store);
  });

  it('boots and limits in memory without Redis, and joins it later', async () => {
    await redis.stop();
    const store = createRedisStore(redis.url, PATIENT);
    const server = await startApp({
      mcp: { store, tools, rateLimit: { limit: 3, windowMs: MINUTE } },
    });
    closers.push(server.close);
    const client = await server.connect();
    const changed = jest.fn();
    client.setNotificationHandler('notifications/tools/list_changed', changed);
    await client.listen({ toolsListChanged: true });
    expect([(await list(server.url)).status, (await list(server.url)).status]).toEqual([200, 429]);
    server.app.get(McpRegistry).notifyToolsChanged();
    await eventually(() => expect(changed).toHaveBeenCalledTimes(1));

    await redis.start();
    await recovered(store);
    await eventually(async () => expect(await command('PUBSUB', 'CHANNELS')).toHaveLength(1));
    expect(server.logs.warn.filter((line) => line.includes('Redis is unavailable'))).toHaveLength(
      2,
    );
  });

  it('serves several servers over two connections, closes them, and can serve another app', async () => {
    const store = createRedisStore({ host: '127.0.0.1', port: redis.port }, PATIENT);
    const imports = ['default', 'admin'].map((id) =>
      McpModule.forRoot({
        id,
        path: `/${id}`,
        allowUnauthenticated: true,
        store,
        tools,
        rateLimit: { limit: 9, windowMs: MINUTE },
      }),
    );
    for (let round = 0; round < 2; round++) {
      const { close, logs } = await startApp({ mcp: false, imports });
      await eventually(async () => expect(await connections()).toBe(2));
      await recovered(store);
      await close();
      await eventually(async () => expect(await connections()).toBe(0));
      expect(logs.warn.join()).not.toContain('Redis');
    }
  });

  it('does not connect again after a close during an outage', async () => {
    const { close } = await startApp({ mcp: { tools, store: createRedisStore(redis.url) } });
    await redis.stop();
    await close();
    await redis.start();
    await sleep(1200);
    expect(await connections()).toBe(0);
  });

  it('opens no connection for an app that fails to boot', async () => {
    const mcp = {
      tools,
      store: createRedisStore(redis.url),
      rateLimit: { limit: 1, windowMs: MINUTE },
      allowUnauthenticated: false,
    };
    await expect(startApp({ mcp })).rejects.toThrow('no authorizer');
    expect(await connections()).toBe(0);
  });

  it('reports a wrong password, and never prints it', async () => {
    redis = await createRedis('--requirepass', 'right');
    await redis.start();
    const store = createRedisStore(`redis://:hunter2@127.0.0.1:${redis.port}`);
    const { logs, close } = await startApp({ mcp: { store, tools } });
    closers.push(close);
    await eventually(() => expect(logs.warn.join()).toContain('WRONGPASS'));
    expect(inspect([logs, store], { depth: 9 })).not.toContain('hunter2');
  });
});
