import { setImmediate } from 'node:timers/promises';

import { defineTool, type McpModuleOptions } from 'nestjs-mcp-controllers';
import { MemoryStore } from '../../src/store/memory.store.js';
import { eventually } from '../production/support.js';
import { errorOf, resultOf, startApp } from '../support/app.js';
import { gate } from '../support/raw.js';
import { authorizer, ReportsController, runs } from './reports.js';
import { confirmation, connectWithTasks, linkTo, skip } from './support.js';

const HOUR = 3_600_000;
const entered = (name: string) => eventually(() => runs.get(name)!.context && runs.get(name)!);

async function start(mcp: McpModuleOptions = {}) {
  const server = await startApp({
    controllers: [ReportsController],
    mcp: { authorizer, confirmation, ...mcp },
  });
  const as = (user: string) => connectWithTasks(server.url, { 'x-user': user });
  return { ...server, as, ada: await as('ada') };
}

async function replicas(mcp: McpModuleOptions = {}) {
  const store = new MemoryStore();
  const [linkA, linkB] = [linkTo(store), linkTo(store)];
  const [a, b] = [await start({ ...mcp, store: linkA }), await start({ ...mcp, store: linkB })];
  return { a, b, linkA, linkB, store };
}

describe('two replicas', () => {
  it('show, answer and cancel what the other runs', async () => {
    const { a, b } = await replicas();
    const id = await a.ada.start('build', { name: 'a' });
    const { context } = await entered('a');
    await context.progress(1, 2, 'Half');
    await b.ada.until(id, { statusMessage: 'Half' });

    const asked = context.ask({ key: 'go', message: 'Go on?' });
    await b.ada.until(id, { status: 'input_required' });
    await b.ada.update(id, { go: { action: 'accept' } });
    expect((await b.ada.get(id)).status).toBe('working');
    expect((await asked).action).toBe('accept');

    await b.ada.cancel(id);
    await eventually(() => expect(context.signal.aborted).toBe(true));
    expect((await a.ada.get(id)).status).toBe('cancelled');
  });

  it('keep a task alive by its heartbeat, which also finds a cancel whose message was lost', async () => {
    const { a, b, linkB } = await replicas();
    const intervals = jest.spyOn(globalThis, 'setInterval');
    const id = await a.ada.start('build', { name: 'a' });
    const [beat] = intervals.mock.calls.find(([, ms]) => ms === 5000)!;
    intervals.mockRestore();
    const { context } = await entered('a');
    // Twice, as a lease that was missed once must not count against the next outage.
    for (let outage = 0; outage < 2; outage++) {
      skip(16_000);
      expect((await b.ada.get(id)).status).toBe('working');
      beat();
      await setImmediate();
      skip(7000);
      expect((await b.ada.get(id)).status).toBe('working');
    }

    linkB.publish = async () => {};
    await b.ada.cancel(id);
    beat();
    await setImmediate();
    expect(context.signal.aborted).toBe(true);
  });

  it('keep the first ending when a cancel arrives as the result is being stored', async () => {
    const { a, b, linkA, linkB } = await replicas();
    const id = await a.ada.start('build', { name: 'a' });
    const [writing, rivalRead] = [gate(), gate()];
    const set = linkA.records!.set.bind(linkA.records);
    const get = linkB.records!.get.bind(linkB.records);
    linkA.records!.set = async (...args) => {
      writing.open();
      await rivalRead.opened;
      return set(...args);
    };
    let reads = 0;
    linkB.records!.get = (...args) => get(...args).finally(() => ++reads === 3 && rivalRead.open());
    (await entered('a')).finish('built');
    await writing.opened;
    await b.ada.cancel(id);
    expect((await b.ada.get(id)).status).toBe('completed');
  });

  it('fail a task whose process has gone silent, and never run it again', async () => {
    const { a, b, linkA } = await replicas();
    const id = await a.ada.start('build', { name: 'a' });
    const run = await entered('a');
    linkA.isCut = true;
    skip(16_000);
    // The store may have been down, so the process gets the time to renew its lease.
    expect((await b.ada.get(id)).status).toBe('working');
    skip(7000);
    const lost = await b.ada.get(id);
    expect([lost.status, lost.error.message]).toEqual([
      'failed',
      expect.stringContaining('outcome is unknown'),
    ]);

    linkA.isCut = false;
    await run.context.progress(1);
    await eventually(() => expect(run.context.signal.aborted).toBe(true));
    expect((await a.ada.get(id)).error).toEqual(lost.error);
    expect(runs.get('a')).toBe(run);
  });

  it('start nothing while the store is down, and store a result once it is back', async () => {
    const { a, b, linkA } = await replicas();
    const id = await a.ada.start('build', { name: 'a' });
    linkA.isCut = true;
    (await entered('a')).finish('built');
    expect(errorOf(await a.ada.answer('build', { name: 'b' }))).toMatchObject({
      status: 503,
      code: 'task_unavailable',
    });
    expect(runs.has('b')).toBe(false);
    await expect(a.ada.get(id)).rejects.toThrow(
      /Tasks cannot be read right now. Try again later.$/,
    );
    linkA.isCut = false;
    expect((await b.ada.ended(id)).result.content[0].text).toBe('built');
  });

  it('give tasks shutdownMs, then record that the outcome is unknown', async () => {
    const { a, b } = await replicas({ limits: { shutdownMs: 3000 } });
    const ids = [
      await a.ada.start('build', { name: 'a' }),
      await a.ada.start('build', { name: 'b' }),
    ];
    const [brief, endless] = [await entered('a'), await entered('b')];
    const closed = a.close();
    setTimeout(() => brief.finish({ built: true }), 50);
    await closed;
    expect(resultOf((await b.ada.get(ids[0])).result)).toEqual({ built: true });
    expect(await b.ada.get(ids[1])).toMatchObject({
      status: 'failed',
      error: { message: expect.stringMatching(/shut down.*outcome is unknown/) },
    });
    expect(endless.context.signal.aborted).toBe(true);
  });

  it("cap a subject's running tasks together, and all tasks each", async () => {
    const { a, b } = await replicas({ limits: { maxTasksPerSubject: 2, maxTasks: 3 } });
    const outcomes = await Promise.allSettled(
      ['a', 'b', 'c', 'd'].map((name) => a.ada.start('build', { name })),
    );
    const ids = outcomes.flatMap((one) => (one.status === 'fulfilled' ? one.value : []));
    expect([ids.length, runs.size]).toEqual([2, 2]);
    expect(errorOf(await b.ada.answer('quick'))).toMatchObject({
      status: 429,
      message: expect.stringContaining('maxTasksPerSubject (2)'),
    });
    const bob = await a.as('bob');
    await bob.start('build', { name: 'e' });
    expect(errorOf(await bob.answer('quick')).message).toContain('maxTasks (3)');
    await a.ada.cancel(ids[0]);
    await eventually(() => a.ada.start('quick'));
  });
});

it('keeps anonymous callers apart, and stores nothing that can be read', async () => {
  const store = new MemoryStore();
  const written = jest.spyOn(store.records, 'set').mock.calls;
  const tools = [defineTool({ name: 'secret_tool', task: true, execute: () => 'secret result' })];
  const { url } = await startApp({ mcp: { tools, store, confirmation } });
  const owner = await connectWithTasks(url, { authorization: 'Bearer secret-token' });
  const id = await owner.start('secret_tool');
  expect((await owner.ended(id)).status).toBe('completed');
  for (const headers of [{ authorization: 'Bearer other' }, {}])
    await expect((await connectWithTasks(url, headers)).get(id)).rejects.toThrow('Task not found');
  expect(written.length).toBeGreaterThan(0);
  expect(written.flat().join()).not.toMatch(/secret/);
});

it('tells API keys with no subject apart, and gives their address half of all tasks', async () => {
  const { url } = await start({ limits: { maxTasksPerSubject: 1, maxTasks: 4 } });
  const withKey = (key: string) =>
    connectWithTasks(url, { 'x-user': 'anonymous', 'x-api-key': key });
  await (await withKey('one')).start('build', { name: 'a' });
  expect(errorOf(await (await withKey('one')).answer('quick')).status).toBe(429);
  await (await withKey('two')).start('build', { name: 'b' });
  expect(errorOf(await (await withKey('three')).answer('quick')).status).toBe(429);
  for (const name of 'ab') (await entered(name)).finish('done');
});

it('caps tasks by address where no credential is checked, whatever a caller makes up', async () => {
  const { url } = await start({
    authorizer: undefined,
    tools: [defineTool({ name: 'hold', task: true, execute: () => new Promise(() => {}) })],
    discover: false,
    limits: { maxTasksPerSubject: 1, shutdownMs: 1 },
  });
  await (await connectWithTasks(url, { cookie: 'n=1' })).start('hold');
  const again = await (await connectWithTasks(url, { cookie: 'n=2' })).answer('hold');
  expect(errorOf(again).status).toBe(429);
});

it('admits exactly the limit of the tasks that start at once on two replicas', async () => {
  const { a, b } = await replicas({ limits: { shutdownMs: 1 } });
  const outcomes = await Promise.allSettled(
    Array.from({ length: 20 }, (_, at) => [a, b][at % 2].ada.start('build', { name: `n${at}` })),
  );
  expect(outcomes.filter(({ status }) => status === 'fulfilled')).toHaveLength(10);
});

it('outlasts limits.timeoutMs, and keeps its result for taskTtlMs from its end', async () => {
  const { ada } = await start({ limits: { timeoutMs: 1, taskTtlMs: 2 * HOUR } });
  const id = await ada.start('build', { name: 'a' });
  skip(HOUR / 2);
  expect((await ada.get(id)).status).toBe('working');
  (await entered('a')).finish({ built: true });
  expect(resultOf((await ada.ended(id)).result)).toEqual({ built: true });
  skip(1.9 * HOUR);
  expect((await ada.get(id)).status).toBe('completed');
  skip(0.2 * HOUR);
  await expect(ada.get(id)).rejects.toThrow('Task not found');
});

it('counts a result once, however often the store fails to take it', async () => {
  const store = new MemoryStore();
  const { ada } = await start({ store, limits: { maxTaskBytes: 200_000 } });
  const id = await ada.start('build', { name: 'a' });
  const set = store.records.set.bind(store.records);
  let failures = 0;
  store.records.set = (...args) =>
    args[2].length > 10_000 && failures++ < 2 ? Promise.reject(new Error('slow')) : set(...args);
  (await entered('a')).finish('x'.repeat(10_000));
  expect((await ada.ended(id)).status).toBe('completed');
  expect(failures).toBe(3);
  await ada.start('quick');
});

it('bounds the results that one subject, and all of them, can have kept', async () => {
  const { ada, as } = await start({ limits: { maxTaskBytes: 80_000 } });
  const keep = async (user: typeof ada, name: string, length: number) => {
    const id = await user.start('build', { name });
    (await entered(name)).finish('x'.repeat(length));
    await user.ended(id);
  };
  await keep(ada, 'a', 10_000);
  expect(errorOf(await ada.answer('quick')).message).toContain('maxTaskBytes');
  // What passes a caller's share counts against nobody else.
  await keep(await as('bob'), 'b', 70_000);
  for (const name of 'cdefgh') await keep(await as(name), name, 10_000);
  expect(errorOf(await (await as('eve')).answer('quick')).code).toBe('too_many_tasks');
  skip(25 * HOUR);
  await ada.start('quick');
});

describe('the boot', () => {
  const tool = (task?: any) => defineTool({ name: 'work', task, execute: () => 1 });

  it('refuses a store without records, and declares no extension where no tool has `task`', async () => {
    const store: any = { ...linkTo(), records: undefined };
    await expect(startApp({ mcp: { store, tools: [tool(false)] } })).rejects.toThrow(
      /`store` must be an McpStore.*`records`/,
    );
    const client = await (await startApp({ mcp: { tools: [tool(false)] } })).connect();
    expect(client.getServerCapabilities()!.extensions).toBeUndefined();
  });

  it('warns of a shared store without a shared secret', async () => {
    const warningsOf = async (mcp: McpModuleOptions) =>
      (await startApp({ mcp: { ...mcp, tools: [tool(true)] } })).logs.warn.join();
    expect(await warningsOf({ store: linkTo() })).toContain('`confirmation.secret`');
    expect(await warningsOf({ store: linkTo(), confirmation })).not.toContain('secret');
    expect(await warningsOf({})).not.toContain('secret');
  });
});
