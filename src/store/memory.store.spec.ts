import { AsyncLocalStorage } from 'node:async_hooks';
import { MemoryStore } from './memory.store.js';

const TTL_MS = 60_000;

afterEach(() => jest.restoreAllMocks());

it.each<[string, (store: MemoryStore) => Promise<unknown>]>([
  ['a record', (store) => store.records.set('group', 'key', new Uint8Array(1), TTL_MS)],
  ['a counter', (store) => store.records.add('counter', 1, TTL_MS)],
])('keeps no request alive through the timer of %s', async (_, write) => {
  const store = new MemoryStore();
  const context = new AsyncLocalStorage<string>();
  const kept: unknown[] = [];
  const start = setTimeout;
  jest.spyOn(globalThis, 'setTimeout').mockImplementation((run, ms) => {
    kept.push(context.getStore());
    return start(run, ms);
  });
  await context.run('request', () => write(store));
  expect(kept).toEqual([undefined]);
});
