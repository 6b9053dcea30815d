// nestjs-mcp-controllers/redis, on data that the release wrote.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { after, before, describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { McpRegistry } from 'nestjs-mcp-controllers';
import { createMcpClient } from 'nestjs-mcp-controllers/client';
import { createRedisStore } from 'nestjs-mcp-controllers/redis';
import { startRedis, startReplica } from './replica.js';
import { ADA, BOB, errorOf, INITIALIZE, resultOf, start } from './support.js';

const recorded = JSON.parse(readFileSync('data/redis.json', 'utf8'));

describe('Redis', () => {
  let server: Awaited<ReturnType<typeof startRedis>>;
  before(async () => {
    server = await startRedis();
    // What had yet to expire when it was recorded has as long again.
    for (const [key, { value, ttlMs }] of Object.entries<any>(recorded.strings))
      await server.redis.set(key, value, 'PX', ttlMs);
    for (const [key, members] of Object.entries<any>(recorded.sortedSets)) {
      for (const [member, score] of Object.entries<number>(members)) {
        await server.redis.zadd(key, score > 0 ? score - recorded.at + Date.now() : score, member);
      }
    }
  });
  after(() => server.stop());

  test("the release's approvals and counts hold", async (t) => {
    t.mock.method(Date, 'now', () => recorded.at);
    const { remove, post } = await startReplica(t, server.port);
    assert.equal(errorOf(await remove(1, recorded.approvals.used)).code, 'approval_used');
    assert.deepEqual(resultOf(await remove(2, recorded.approvals.unused)), { removed: 2 });
    assert.equal(errorOf(await remove(2, recorded.approvals.unused)).code, 'approval_used');
    assert.equal((await post(INITIALIZE, BOB)).status, 429);
  });

  test("notices go to and come from the release's replicas", async (t) => {
    await server.redis.del('mcp:v1:rate:default:subject:ada');
    const { app, url } = await startReplica(t, server.port);
    const { channel, message } = recorded.notice;
    const withoutSender = (text: string) => JSON.parse(text.slice(37));
    await server.subscriber.subscribe(channel);
    const sent = once(server.subscriber, 'message');
    app.get(McpRegistry).notifyToolsChanged();
    assert.deepEqual(withoutSender((await sent)[1]), withoutSender(message));

    let isHeard = false;
    const client = createMcpClient({
      url,
      headers: ADA,
      sdkOptions: { versionNegotiation: { mode: 'legacy' } },
      setup: (sdk) =>
        sdk.setNotificationHandler('notifications/tools/list_changed', () => void (isHeard = true)),
    });
    await client.ping();
    // The client opens its stream in the background.
    for (let tries = 0; tries < 200 && !isHeard; tries++)
      await server.redis.publish(channel, message).then(() => sleep(50));
    await client.close();
    assert.ok(isHeard);
  });

  test('a prefix keeps apps apart', async (t) => {
    const store = createRedisStore(
      { host: '127.0.0.1', port: server.port },
      { prefix: 'other', timeoutMs: 10_000 },
    );
    const { post } = await start(t, { store, rateLimit: { limit: 10, windowMs: 600_000 } });
    assert.equal((await post(INITIALIZE, BOB)).status, 200);
    assert.equal(await server.redis.get('other:v1:rate:default:subject:bob'), '1');
  });
});
