import { randomBytes, randomUUID } from 'node:crypto';
import { Logger } from '@nestjs/common';
import type { McpStore } from 'nestjs-mcp-controllers';
import { createPostgresStore } from 'nestjs-mcp-controllers/postgres';
import { createRedisStore } from 'nestjs-mcp-controllers/redis';
import { Pool } from 'pg';
import { claimOnce } from '../../src/store/claims.js';
import { MemoryStore } from '../../src/store/memory.store.js';
import { RateLimiter } from '../../src/store/rate-limiter.js';
import { createRedis, describeWithRedis } from '../production/children.js';
import { eventually } from '../production/support.js';
import { createPglite } from './pglite.js';
import { createPostgres, describeWithPostgres } from './postgres-server.js';

Logger.overrideLogger(false);

const MINUTE = 60_000;
const YEAR = 365 * 24 * 60 * MINUTE;
// A busy test machine must not pass for an outage.
const PATIENT = { timeoutMs: 20_000 };

const bytes = (text: string) => new TextEncoder().encode(text);
const textOf = (found?: Uint8Array) => found && Buffer.from(found).toString();

type Closers = (() => unknown)[];

/** `setUp` gives the function that makes one replica's store. */
function contract(setUp: (closers: Closers) => Promise<() => McpStore>) {
  const closers: Closers = [];
  const heard: string[][] = [[], []];
  let a: McpStore, b: McpStore, group: string;
  beforeAll(async () => {
    const create = await setUp(closers);
    [a, b] = [create(), create()] as McpStore[];
    for (const [index, store] of [a, b].entries())
      closers.push(await store.subscribe((message) => heard[index].push(message)));
    for (const store of [a, b])
      await eventually(() => claimOnce(store, 'ready', MINUTE, Date.now()));
  });
  beforeEach(() => void (group = randomUUID()));
  afterAll(async () => {
    for (const close of closers.reverse()) await close();
  });
  const race = <T>(act: (store: McpStore) => Promise<T>) =>
    Promise.all(Array.from({ length: 20 }, (_, index) => act(index % 2 ? a : b)));

  it('gives each replica the last record that was set', async () => {
    expect(await b.records.get(group, 'key')).toBeUndefined();
    await a.records.set(group, 'key', bytes('first'), MINUTE);
    await a.records.set(group, 'key', bytes('second'), MINUTE);
    expect(textOf(await b.records.get(group, 'key'))).toBe('second');
    expect(await b.records.list(group)).toEqual(['key']);
  });

  it.each([
    ['no bytes', new Uint8Array()],
    ['a view of other bytes', Uint8Array.of(1, 0, 255, 128, 2).subarray(1, 4)],
    ['a megabyte', randomBytes(2 ** 20)],
  ])('keeps %s', async (_, value) => {
    await a.records.set(group, 'key', value, MINUTE);
    expect(Buffer.compare((await b.records.get(group, 'key'))!, value)).toBe(0);
    expect(Buffer.compare((await b.records.take(group, 'key'))!, value)).toBe(0);
  });

  it('is not changed through the bytes that it took or gave', async () => {
    const value = Buffer.from('kept');
    await a.records.set(group, 'key', value, MINUTE);
    value.fill(0);
    (await a.records.get(group, 'key'))!.fill(0);
    expect(textOf(await a.records.get(group, 'key'))).toBe('kept');
  });

  it('keeps any names apart', async () => {
    const keys = ['', 'b:c', "'; --", '*', 'nul\0', 'ü🙂', randomBytes(5000).toString('hex')];
    for (const key of keys) await a.records.set(group, key, bytes(key), MINUTE);
    await a.records.set(`${group}:b`, 'c', bytes('other'), MINUTE);
    expect(await a.records.add(group, 1, MINUTE)).toBe(1);
    expect((await b.records.list(group)).sort()).toEqual([...keys].sort());
    for (const key of keys) expect(textOf(await b.records.get(group, key))).toBe(key);
  });

  it('gives a record to one taker of many', async () => {
    await a.records.set(group, 'code', bytes('once'), MINUTE);
    await a.records.set(group, 'other', bytes('stays'), MINUTE);
    const taken = await race(({ records }) => records.take(group, 'code'));
    expect(taken.filter(Boolean).map(textOf)).toEqual(['once']);
    expect(await b.records.list(group)).toEqual(['other']);
  });

  it('lets each record expire by its own last TTL, however long', async () => {
    await a.records.set(group, 'extended', bytes('1'), 200);
    await a.records.set(group, 'extended', bytes('2'), 10 * YEAR);
    await a.records.set(group, 'shortened', bytes('1'), YEAR);
    await a.records.set(group, 'shortened', bytes('2'), 200);
    await eventually(async () => expect(await b.records.get(group, 'shortened')).toBeUndefined());
    expect(await b.records.list(group)).toEqual(['extended']);
    expect(await b.records.take(group, 'shortened')).toBeUndefined();
    expect(textOf(await b.records.get(group, 'extended'))).toBe('2');
  });

  it('counts without losing a step, down as well as up, and beyond 32 bits', async () => {
    const totals = await race(({ records }) => records.add(group, 1, YEAR));
    expect(totals.sort((x, y) => x - y)).toEqual(totals.map((_, index) => index + 1));
    expect(await a.records.add(group, -25, YEAR)).toBe(-5);
    expect(await b.records.add(group, 2 ** 40, YEAR)).toBe(2 ** 40 - 5);
  });

  it("starts a counter's TTL when it is created, and then starts from 0", async () => {
    await a.records.add(`${group} long`, 1, YEAR);
    await a.records.add(`${group} long`, 1, 1);
    await a.records.add(group, 5, 200);
    await eventually(async () => expect(await b.records.add(group, 0, YEAR)).toBe(0));
    expect(await b.records.add(`${group} long`, 0, 1)).toBe(2);
  });

  it('gives a claim to one of many, until it expires', async () => {
    const verdicts = await race((store) => claimOnce(store, group, MINUTE, Date.now()));
    expect(verdicts.filter(Boolean)).toHaveLength(1);
    const brief = () => claimOnce(b, `${group} brief`, 50, Date.now());
    await brief();
    await eventually(async () => expect(await brief()).toBe(true));
  });

  it('refuses a claim that is older than its data', async () => {
    await expect(claimOnce(a, group, MINUTE, Date.now() - YEAR)).rejects.toThrow(
      'may have been used',
    );
  });

  it('limits the rate of each key', async () => {
    const limiter = new RateLimiter(a.records, { limit: 3, windowMs: MINUTE });
    expect([await limiter.consume(group, 2), await limiter.consume(group, 1)]).toEqual([0, 0]);
    const waitMs = await limiter.consume(group, 1);
    expect(waitMs).toBeGreaterThan(0);
    expect(waitMs).toBeLessThanOrEqual(MINUTE);
    expect(await limiter.consume(`${group} other`, 3)).toBe(0);
  });

  it('tells every subscriber of a message, once', async () => {
    await a.publish("it's one");
    await eventually(() => expect(heard[1]).toHaveLength(1));
    await b.publish('two');
    await eventually(() => expect(heard).toEqual(Array(2).fill(["it's one", 'two'])));
  });
}

describe('the memory store', () =>
  contract(async () => {
    const store = new MemoryStore();
    return () => store;
  }));

describeWithRedis('the Redis store', () =>
  contract(async () => {
    const redis = await createRedis();
    await redis.start();
    return () => createRedisStore(redis.url, PATIENT);
  }),
);

describeWithPostgres('the PostgreSQL store on a pool', () =>
  contract(async (closers) => {
    const postgres = await createPostgres();
    await postgres.start();
    return () => {
      const pool = new Pool({ connectionString: postgres.url });
      closers.push(() => pool.end());
      return createPostgresStore(pool, PATIENT);
    };
  }),
);

describe('the PostgreSQL store on PGlite', () =>
  contract(async (closers) => {
    const database = await createPglite();
    closers.push(() => database.close());
    return () => createPostgresStore(database);
  }));
