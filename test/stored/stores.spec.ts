import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { McpLoginService, McpRegistry } from 'nestjs-mcp-controllers';
import { createPostgresStore } from 'nestjs-mcp-controllers/postgres';
import { createRedisStore } from 'nestjs-mcp-controllers/redis';
import { Pool } from 'pg';
import { oauthAt } from '../login/support.js';
import { createRedis, describeWithRedis } from '../production/children.js';
import { bearer, eventually, list } from '../production/support.js';
import { createPostgres, describeWithPostgres } from '../stores/postgres-server.js';
import { errorOf, resultOf, startApp } from '../support/app.js';
import { connectWithTasks } from '../tasks/support.js';
import { NotesController } from './app/app.module.js';
import { notesApp, removeNote } from './support.js';

const read = (name: string) => readFileSync(join(__dirname, name), 'utf8');
const realNow = Date.now;
const closers: (() => unknown)[] = [];

afterEach(async () => {
  for (const close of closers.splice(0).reverse()) await close();
  Date.now = realNow;
});

it('has the files as they were written', () => {
  const sums = read('SHA256SUMS').trim().split('\n');
  expect(sums.length).toBeGreaterThanOrEqual(6);
  for (const [sum, name] of sums.map((line) => line.split('  ')))
    expect([name, createHash('sha256').update(read(name)).digest('hex')]).toEqual([name, sum]);
});

async function restoreRedis({ at, strings, sortedSets }: any) {
  const server = await createRedis();
  await server.start();
  const redis = new Redis(server.url);
  closers.push(() => redis.disconnect());
  for (const [key, { value, base64, ttlMs }] of Object.entries<any>(strings))
    await redis.set(key, value ?? Buffer.from(base64, 'base64'), 'PX', ttlMs);

  // The data is that of a Redis that kept running, so its mark gets the id of this one.
  const run = `run:${/run_id:(\w+)/.exec(await redis.info('server'))![1]}`;
  for (const [key, members] of Object.entries<any>(sortedSets)) {
    for (const [member, score] of Object.entries<number>(members))
      await (score < 0
        ? redis.zadd(key, score, run)
        : redis.zadd(key, score - at + realNow(), member));
  }
  return { redis, store: createRedisStore(server.url, { timeoutMs: 10_000 }) };
}

async function restorePostgres({ at }: any) {
  const server = await createPostgres();
  await server.start();
  const pool = new Pool({ connectionString: server.url });
  closers.push(() => pool.end());
  await pool.query(read('9deed28/postgres.sql'));
  await pool.query('UPDATE mcp_store SET expires_at = expires_at + (now() - $1::timestamptz)', [
    new Date(at),
  ]);
  return { store: createPostgresStore(pool, { timeoutMs: 20_000 }) };
}

function opensTheDataIn(file: string, restore: (recorded: any) => Promise<{ store: any }>) {
  it('keeps its clients, agents, task, approvals and rate counts', async () => {
    const recorded = JSON.parse(read(file));
    const { agents, approvals } = recorded;
    const { store } = await restore(recorded);
    Date.now = () => recorded.at;
    const { app, url, close } = await startApp(notesApp(store, recorded.publicUrl));
    closers.push(close);
    const oauth = oauthAt(url);
    const token = agents.ada.access_token;

    expect([await oauth.whoIs(agents.ada), await oauth.whoIs(agents.max)]).toEqual(['ada', 'max']);
    expect(await app.get(McpLoginService).list('ada')).toMatchObject([
      { name: 'Desk Agent', clientId: agents.ada.client_id, scopes: ['notes:read', 'notes:write'] },
    ]);
    expect((await list(url, bearer(agents.bob.access_token))).status).toBe(429);

    const task = await (await connectWithTasks(url, bearer(token))).get(recorded.taskId);
    expect([task.status, resultOf(task.result)]).toEqual(['completed', { exported: 3 }]);

    expect(errorOf(await removeNote(url, token, 1, approvals.used)).code).toBe('approval_used');
    expect(resultOf(await removeNote(url, token, 2, approvals.unused))).toEqual({ removed: 2 });

    expect(await oauth.whoIs((await oauth.refresh(agents.ada)).json)).toBe('ada');
    const asIdleClient = await oauth.refresh({
      client_id: recorded.idleClient,
      refresh_token: 'x',
    });
    // An unknown client would get `invalid_client`.
    expect(asIdleClient.json.error).toBe('invalid_grant');

    expect(await app.get(McpLoginService).revoke('max')).toBe(true);
    expect(await oauth.whoIs(agents.max)).toBe(401);
  });
}

describeWithPostgres('the PostgreSQL table of 9deed28', () =>
  opensTheDataIn('9deed28/postgres.json', restorePostgres),
);

describeWithRedis('the Redis keys of 9deed28', () =>
  opensTheDataIn('9deed28/redis.json', restoreRedis),
);

describeWithRedis('the Redis keys of d2e5666', () => {
  const recorded = JSON.parse(read('d2e5666/redis.json'));

  async function start() {
    const { redis, store } = await restoreRedis(recorded);
    Date.now = () => recorded.at;
    const started = await startApp({
      controllers: [NotesController],
      mcp: {
        store,
        confirmation: { secret: 'a secret for this test, of 32 bytes or more' },
        rateLimit: { limit: 10, windowMs: 600_000 },
        authorizer: {
          authorize({ request }) {
            const subject = request.headers.authorization!.slice('Bearer '.length);
            return { subject, headers: { 'x-user': subject } };
          },
        },
      },
    });
    closers.push(started.close);
    return { ...started, redis };
  }

  it('keep their approvals and rate counts', async () => {
    const { url } = await start();
    const { used, unused } = recorded.approvals;
    expect(errorOf(await removeNote(url, 'ada', 1, used)).code).toBe('approval_used');
    expect(resultOf(await removeNote(url, 'ada', 2, unused))).toEqual({ removed: 2 });
    expect(errorOf(await removeNote(url, 'ada', 2, unused)).code).toBe('approval_used');
    expect((await list(url, bearer('bob'))).status).toBe(429);
  });

  it('have change notifications that this version reads and writes', async () => {
    const { app, redis, connect } = await start();
    const { channel, message } = recorded.notice;
    const withoutSender = (text: string) => text.slice(text.indexOf(' '));

    const client = await connect({ headers: bearer('ada') });
    let heard = 0;
    client.setNotificationHandler('notifications/tools/list_changed', () => {
      heard++;
    });
    await client.listen({ toolsListChanged: true });
    await redis.publish(channel, message);
    await eventually(() => expect(heard).toBe(1));

    await redis.subscribe(channel);
    const sent = once(redis, 'message');
    app.get(McpRegistry).notifyToolsChanged();
    expect(withoutSender((await sent)[1])).toBe(withoutSender(message));
  });
});
