import { readFileSync } from 'node:fs';
import { inspect } from 'node:util';
import { Logger } from '@nestjs/common';
import { defineTool, type McpStore } from 'nestjs-mcp-controllers';
import { createPostgresStore } from 'nestjs-mcp-controllers/postgres';
import { Client, Pool } from 'pg';
import { SharedQuota } from '../../src/quota/shared-quota.js';
import { claimOnce, prepareClaims } from '../../src/store/claims.js';
import { RateLimiter } from '../../src/store/rate-limiter.js';
import { eventually, list } from '../production/support.js';
import { startApp } from '../support/app.js';
import { createPostgres, describeWithPostgres } from './postgres-server.js';

Logger.overrideLogger(false);

const MINUTE = 60_000;
const BYTES = Buffer.from('bytes');
const tools = [defineTool({ name: 'ping', execute: () => 'pong' })];

it.each<[string, any, any, string]>([
  ['nothing', undefined, {}, 'a Pool of pg, or a PGlite'],
  ['a URL', 'postgres://127.0.0.1/app', {}, 'a Pool of pg, or a PGlite'],
  ['a single client', new Client(), {}, 'a Pool of pg, or a PGlite'],
  ['SQL as a table', new Pool(), { table: 'a"; DROP TABLE b' }, '`table` must be'],
  ['an unknown option', new Pool(), { prefix: 'x' }, '`prefix` is not an option'],
])('refuses %s', (_, database, options, problem) => {
  expect(() => createPostgresStore(database, options)).toThrow(problem);
});

it('does not print the password', () => {
  const store = createPostgresStore(
    new Pool({ connectionString: 'postgres://a:hunter2@127.0.0.1' }),
  );
  expect(inspect(store, { depth: 9 })).not.toContain('hunter2');
});

describeWithPostgres('the PostgreSQL store', () => {
  let postgres: Awaited<ReturnType<typeof createPostgres>>;
  let table: string;
  let tables = 0;
  const closers: (() => unknown)[] = [];
  beforeAll(async () => {
    postgres = await createPostgres();
    await postgres.start();
  });
  beforeEach(() => void (table = `store_${++tables}`));
  afterEach(async () => {
    for (const close of closers.splice(0).reverse()) await close();
  });

  const sql = async (text: string) => {
    const client = new Client(postgres.url);
    await client.connect();
    return (await client.query(text).finally(() => client.end())).rows;
  };
  const newPool = (options = {}) => {
    const pool = new Pool({
      host: '127.0.0.1',
      port: postgres.port,
      user: 'postgres',
      database: 'postgres',
      ...options,
    });
    closers.push(() => pool.ending || pool.end());
    return pool;
  };
  const create = (options = {}, pool = newPool()) =>
    createPostgresStore(pool, { table, timeoutMs: 20_000, ...options }) as Required<McpStore>;
  const open = async (options = {}, pool = newPool()) => {
    const store = create(options, pool);
    const heard: string[] = [];
    closers.push(await store.subscribe((message) => heard.push(message)));
    return Object.assign(store, { heard });
  };

  it('makes one table when replicas boot together, and keeps its data at the next boot', async () => {
    const totals = await Promise.all(
      Array.from({ length: 8 }, () => create().records.add('boots', 1, MINUTE)),
    );
    expect(totals.sort((a, b) => a - b)).toEqual([1, 2, 3, 4, 5, 6, 7, 8]);
    expect(await (await open()).records.add('boots', 1, MINUTE)).toBe(9);
    expect(await sql(`SELECT obj_description('${table}'::regclass) AS format`)).toEqual([
      { format: 'nestjs-mcp-controllers format 1' },
    ]);
  });

  it('leaves the table of a newer release as it is', async () => {
    await open();
    await sql(`COMMENT ON TABLE ${table} IS 'nestjs-mcp-controllers format 99'`);
    expect(await (await open()).records.add('n', 1, MINUTE)).toBe(1);
    expect((await sql(`SELECT obj_description('${table}'::regclass) AS f`))[0].f).toMatch(/99$/);
  });

  it('stops the boot for a role that cannot make the table, and needs no such right once it exists', async () => {
    await sql('CREATE ROLE limited LOGIN');
    const store = create({}, newPool({ user: 'limited' }));
    await expect(startApp({ mcp: { store, tools } })).rejects.toThrow(
      /cannot set up the table "store_\d+": permission denied/,
    );
    await open();
    await sql(`GRANT SELECT, INSERT, UPDATE, DELETE ON ${table} TO limited`);
    closers.push((await startApp({ mcp: { store, tools } })).close);
    expect(await store.records.add('n', 1, MINUTE)).toBe(1);
  });

  it("works for a role that may only change rows, after the manual's SQL", async () => {
    const [, migration] = /```sql\n(.*?)```/s.exec(readFileSync('docs/deployment.md', 'utf8'))!;
    await sql(`CREATE ROLE app LOGIN; ${migration}`);
    const store = create({ table: 'mcp.store' }, newPool({ user: 'app' }));
    closers.push((await startApp({ mcp: { store, tools } })).close);
    await store.records.set('group', 'key', BYTES, MINUTE);
    expect(await store.records.list('group')).toHaveLength(1);
    expect(await store.records.add('n', 1, MINUTE)).toBe(1);

    // The manual's table is the one that the store would have made.
    await sql('CREATE SCHEMA own');
    await open({ table: 'own.store' });
    const describeTable = async (schema: string) => [
      await sql(`SELECT column_name, data_type, is_nullable FROM information_schema.columns
        WHERE table_schema = '${schema}' ORDER BY 1`),
      await sql(`SELECT replace(indexdef, '${schema}.', '') FROM pg_indexes
        WHERE schemaname = '${schema}' ORDER BY 1`),
      await sql(`SELECT obj_description('${schema}.store'::regclass)`),
    ];
    expect(await describeTable('mcp')).toEqual(await describeTable('own'));
  });

  it("never takes over a table of the app's", async () => {
    await sql(`CREATE TABLE ${table} AS SELECT 1 AS id, now() AS expires_at`);
    await expect(open()).rejects.toThrow('set `table` to another name');
    expect(await sql(`SELECT id FROM ${table}`)).toEqual([{ id: 1 }]);
  });

  it('keeps the data and the notices of two tables apart', async () => {
    await sql('CREATE SCHEMA "user"');
    const [a, b, other] = [await open(), await open(), await open({ table: `user.${table}` })];
    await a.records.set('group', 'key', BYTES, MINUTE);
    await a.publish('hello');
    await eventually(() => expect(b.heard).toEqual(['hello']));
    expect([await other.records.list('group'), other.heard]).toEqual([[], []]);
  });

  it('removes expired rows, however many, and no others', async () => {
    const store = await open();
    await store.records.set('group', 'live', BYTES, MINUTE);
    const live = await sql(`SELECT id FROM ${table} ORDER BY id`);
    await sql(
      `INSERT INTO ${table} (id, expires_at) SELECT int4send(n), now() FROM generate_series(1, 1200) n`,
    );
    await open();
    await eventually(async () =>
      expect(await sql(`SELECT id FROM ${table} ORDER BY id LIMIT 9`)).toEqual(live),
    );
  });

  it.each(['TRUNCATE', 'DROP TABLE'])('refuses what was issued before a %s', async (command) => {
    const store = await open();
    await prepareClaims(store);
    const issuedAt = Date.now();
    expect(await claimOnce(store, 'used', MINUTE, issuedAt)).toBe(true);
    await sql(`${command} ${table}`);
    await eventually(() =>
      expect(claimOnce(store, 'used', MINUTE, issuedAt)).rejects.toThrow('may have been used'),
    );
    expect(await claimOnce(store, 'new', MINUTE, Date.now())).toBe(true);
  });

  it("counts every use, and holds a shared quota, where the database's default is serializable", async () => {
    const strict = () => newPool({ options: '-c default_transaction_isolation=serializable' });
    const stores = [await open({}, strict()), await open({}, strict())];
    const twenty = <T>(run: (at: number) => Promise<T>) =>
      Promise.all(Array.from({ length: 20 }, (_, at) => run(at)));
    const totals = await twenty((at) => stores[at % 2].records.add('hot', 1, MINUTE));
    expect(new Set(totals).size).toBe(20);

    const rules = { total: Infinity, share: 10 };
    const quotas = stores.map(({ records }) => new SharedQuota(records, 'tasks', rules));
    const shortages = await twenty((at) =>
      quotas[at % 2].charge({ since: at, account: 'ada', id: `${at}`, amount: 1 }, MINUTE),
    );
    expect(shortages.filter((shortage) => !shortage)).toHaveLength(10);
  });

  it('shares a rate limit', async () => {
    const limit = { limit: 1, windowMs: MINUTE };
    expect(await new RateLimiter(create().records, limit).consume('ada', 1)).toBe(0);
    expect(await new RateLimiter(create().records, limit).consume('ada', 1)).toBeGreaterThan(0);
  });

  it('holds no connection of the pool, and leaves none of its own', async () => {
    const pool = newPool({ max: 1, application_name: 'small' });
    const store = create({}, pool);
    const { close } = await startApp({ mcp: { store, tools } });
    expect(await store.records.add('n', 1, MINUTE)).toBe(1);
    await pool.end();
    await close();
    await eventually(async () =>
      expect(await sql(`SELECT FROM pg_stat_activity WHERE application_name = 'small'`)).toEqual(
        [],
      ),
    );
  });

  it('survives the loss of an idle connection after the app has closed', async () => {
    const pool = newPool({ application_name: table });
    const unsubscribe = await create({}, pool).subscribe(() => {});
    await unsubscribe();
    expect(pool.idleCount).toBeGreaterThan(0);

    await sql(
      `SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = '${table}'`,
    );
    await eventually(() => expect(pool.totalCount).toBe(0));
  });

  it('gives up on a pool that is busy, and does not write later', async () => {
    const pool = newPool({ max: 1 });
    const { records } = create({ timeoutMs: 300 }, pool);
    await eventually(() => records.list('group'));
    const held = await pool.connect();
    await expect(records.set('group', 'late', BYTES, MINUTE)).rejects.toThrow('did not answer');
    held.release();
    expect(await eventually(() => records.list('group'))).toEqual([]);
  });

  it('goes on through an outage, and is whole again after it', async () => {
    const earlier = await open();
    await earlier.records.set('group', 'key', BYTES, MINUTE);
    await postgres.stop();
    const store = create();
    const server = await startApp({
      mcp: { store, tools, rateLimit: { limit: 1, windowMs: MINUTE } },
    });
    closers.push(server.close);
    expect([(await list(server.url)).status, (await list(server.url)).status]).toEqual([200, 429]);
    await expect(store.records.get('group', 'key')).rejects.toThrow();
    await expect(claimOnce(store, 'key', MINUTE, Date.now())).rejects.toThrow();
    expect(
      server.logs.warn.filter((line) => line.includes('PostgreSQL is unavailable')),
    ).toHaveLength(1);

    await postgres.start();
    expect(await store.records.list('group')).toEqual(['key']);
    await eventually(async () => {
      await store.publish('{}');
      expect(earlier.heard).toContain('{}');
    });
  });
});
