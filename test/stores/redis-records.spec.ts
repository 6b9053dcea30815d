import { Logger } from '@nestjs/common';
import { Redis } from 'ioredis';
import { createRedisStore } from 'nestjs-mcp-controllers/redis';
import { createRedis, describeWithRedis } from '../production/children.js';
import { eventually } from '../production/support.js';

Logger.overrideLogger(false);

describeWithRedis("the Redis store's records", () => {
  it('leave no key behind once they have expired or been taken, and reject in an outage', async () => {
    const redis = await createRedis();
    await redis.start();
    const store = createRedisStore(redis.url, { timeoutMs: 10_000 });
    const [records, client] = [store.records!, new Redis(redis.url)];
    const close = await store.subscribe(() => {});
    const keys = async () => (await client.keys('*')).sort();

    await eventually(() => records.set('g', 'long', Buffer.of(1), 60_000));
    await records.set('g', 'brief', Buffer.of(1), 200);
    await records.add('n', 1, 200);
    await eventually(async () =>
      expect(await keys()).toEqual(['mcp:v1:claims', 'mcp:v1:group:g', 'mcp:v1:record:1:g:long']),
    );
    await records.set('g', 'brief', Buffer.of(1), 200);
    await records.take('g', 'long');
    await eventually(async () => expect(await keys()).toEqual(['mcp:v1:claims']));

    client.disconnect();
    await redis.stop();
    await expect(records.get('g', 'long')).rejects.toThrow();
    await close();
  });
});
