import { createRedisStore } from 'nestjs-mcp-controllers/redis';
import { createRedis, describeWithRedis } from '../production/children.js';
import { eventually } from '../production/support.js';
import { startLogin, startProxy, type Site } from './support.js';

describeWithRedis('two replicas on one Redis', () => {
  let redis: Awaited<ReturnType<typeof createRedis>>;
  let proxy: Awaited<ReturnType<typeof startProxy>>;
  let replicas: Site[];
  let site: Site;

  /** Each request goes to the replica that did not get the last one. */
  async function startBoth() {
    const start = () =>
      startLogin({ proxy, mcp: { store: createRedisStore(redis.url, { timeoutMs: 20_000 }) } });
    replicas = [await start(), await start()];
    [site] = replicas;
    let turn = 0;
    proxy.pick = () => replicas[turn++ % 2].directOrigin;
  }

  beforeAll(async () => {
    [redis, proxy] = [
      await createRedis('--appendonly', 'yes', '--appendfsync', 'always'),
      await startProxy(),
    ];
    await redis.start();
    await startBoth();
  });

  it('end a login that the other began', async () => {
    const tokens = await site.signIn();
    expect([await site.whoIs(tokens), await site.whoIs(tokens)]).toEqual(['ada', 'ada']);
  });

  it('spend a code once under a race', async () => {
    const { redeem, code } = await site.allow();
    const answers = await Promise.all(Array.from({ length: 8 }, () => redeem(code)));
    const outcomes: string[] = answers.map(({ json }) => json.error ?? json.token_type);
    expect(outcomes.sort()).toEqual(['Bearer', ...Array(7).fill('invalid_grant')]);
  });

  it('give refreshes that race working tokens, and one successor', async () => {
    const tokens = await site.signIn();
    const answers = await Promise.all(Array.from({ length: 8 }, () => site.refresh(tokens)));
    for (const { json } of answers) expect(await site.whoIs(json)).toBe('ada');
    const successors = new Set(answers.map(({ json }) => json.refresh_token));
    expect([successors.size, successors.has(tokens.refresh_token)]).toEqual([1, false]);
    expect((await site.refresh({ ...tokens, ...answers[0].json })).status).toBe(200);
  });

  it('sign nobody out when both restart', async () => {
    const tokens = await site.signIn();
    await Promise.all(replicas.map(({ close }) => close()));
    await startBoth();
    expect(await site.whoIs(tokens)).toBe('ada');
    expect(await site.whoIs((await site.refresh(tokens)).json)).toBe('ada');
  });

  it('answer 503 while Redis is down, and take the same tokens afterwards', async () => {
    const tokens = await site.signIn();
    await redis.stop();
    expect([await site.whoIs(tokens), (await site.refresh(tokens)).status]).toEqual([503, 503]);

    await redis.start();
    await eventually(async () =>
      expect([await site.whoIs(tokens), await site.whoIs(tokens)]).toEqual(['ada', 'ada']),
    );
    expect((await site.refresh(tokens)).status).toBe(200);
  });
});
