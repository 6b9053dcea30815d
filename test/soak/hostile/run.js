import { fork } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { startApp } from '../app-process.js';
import { Caller } from '../caller.js';
import { isGrowth, megabytes, noGrowth, none, report } from '../report.js';
import { JOB_KINDS } from './job-kinds.js';
import { FLOODS, KINDS } from './kinds.js';
import { inLanes } from './requests.js';
import { REDIS_OUTAGES, STORE_KINDS } from './store-kinds.js';
import { STORES } from './stores.js';

const ADAPTERS = ['express', 'fastify'];
const HEAP_MB = 256;
const KINDS_AT_ONCE = 3;
/** Connections may still be closing, and the memory store keeps a task's result for 30 s. */
const REREADINGS = 20;
/** Under `limits.shutdownMs`, which an exchange that was never freed would use up. */
const CLOSE_MS = 8000;
/** The ordinary users have the numbers below this. */
const FIRST_HOSTILE = 10;

/** Hostile traffic beside ordinary calls, on each adapter and store. Tells whether all checks passed. */
export async function hostileSoak(options) {
  const names = Object.keys({
    ...KINDS,
    ...FLOODS,
    ...JOB_KINDS,
    ...STORE_KINDS,
    ...REDIS_OUTAGES,
  });
  if (!names.some((name) => name.includes(options.only)))
    throw new Error(`No kind's name holds "${options.only}".`);
  // Each child process is ended by a listener of its own.
  process.setMaxListeners(0);
  const pairs = options.short
    ? [
        ['express', 'memory'],
        ['fastify', 'memory'],
        ['express', 'postgres'],
        ['fastify', 'redis'],
      ]
    : Object.keys(STORES).flatMap((store) => ADAPTERS.map((adapter) => [adapter, store]));
  // A full run has the machine to itself, since its figures are the ones that are published.
  const results = await inLanes(pairs.length, options.short ? 2 : 1, (index) =>
    soak(...pairs[index], options),
  );
  return results.every(Boolean);
}

function shuffled(items, seed) {
  const rankOf = (item) => createHash('sha256').update(`${seed}:${item}`).digest().readUInt32BE(0);
  return items.toSorted((one, other) => rankOf(one) - rankOf(other));
}

/** In a short run the adapters share the bursts out, so that each gets every kind at one scale. */
function burstsOf(kinds, scales, adapter, { only, short, seed }) {
  const names = Object.keys(kinds).filter((name) => name.includes(only));
  const isOwn = (turn) => !short || ADAPTERS[(turn + seed) % ADAPTERS.length] === adapter;
  return names.flatMap((name, index) =>
    scales.filter((_, at) => isOwn(index + at)).map((scale) => [name, scale]),
  );
}

async function soak(adapter, storeName, options) {
  const { rounds, seed } = options;
  const label = `${adapter}, ${storeName}`;
  const store = await STORES[storeName]();
  const app = await startApp('test/soak/hostile/app.ts', {
    args: [adapter, store.url],
    flags: [`--max-old-space-size=${HEAP_MB}`],
  });
  const [origin] = app.origins;
  const hostile = { made: 0, failures: [] };
  let subjects = FIRST_HOSTILE;

  async function send(name, run, parameter) {
    const own = [];
    const newCaller = () => own[own.push(new Caller(origin, subjects++)) - 1];
    const started = performance.now();
    try {
      await run(newCaller, parameter);
    } catch (error) {
      hostile.failures.push(`${name}: ${error.message}`);
      // Now, since the app may not live to the report.
      console.log(`  ${label}: FAIL ${hostile.failures.at(-1).slice(0, 400)}`);
    }
    for (const caller of own) caller.close();
    hostile.made++;
    console.log(`  ${label}: ${name}: ${Math.round(performance.now() - started)} ms`);
  }

  const isShared = storeName !== 'memory';
  async function sendEach(kinds, { short } = {}) {
    for (const [name] of burstsOf(kinds, [1], adapter, { ...options, short }))
      await send(name, kinds[name], { store, isShared, isAlone: !options.short });
  }

  async function round(number) {
    await sendEach(STORE_KINDS, { short: options.short && !isShared });
    // The other kinds never reach the store.
    if (isShared) return;
    await sendEach(JOB_KINDS, options);
    await sendEach(FLOODS, options);
    const deck = shuffled(burstsOf(KINDS, [1, 10], adapter, options), `${seed}:${number}`);
    await inLanes(deck.length, KINDS_AT_ONCE, (index) => {
      const [name, scale] = deck[index];
      return send(`${name}, ×${scale}`, KINDS[name], scale);
    });
  }

  // Only ordinary calls warm the app up, so all that hostile ones leave behind counts as growth.
  const users = fork(new URL('ordinary-process.js', import.meta.url), [origin], { execArgv: [] });
  process.on('exit', () => users.kill());
  users.on('exit', (code) => code && process.exit(code));
  await once(users, 'message');
  const warm = await app.stats();
  const started = performance.now();
  users.send('start');
  for (let number = 1; number <= rounds; number++) await round(number);
  users.send('stop');
  const [ordinary] = await once(users, 'message');
  const { faults } = await app.stats();
  if (storeName === 'redis') await sendEach(REDIS_OUTAGES);
  const seconds = Math.round((performance.now() - started) / 1000);

  const isCalm = ({ heap, buffers, charged }) =>
    !isGrowth(heap - warm.heap) && !isGrowth(buffers - warm.buffers) && charged === 0;
  let last = await app.stats();
  for (let count = 0; count < REREADINGS && !isCalm(last); count++)
    last = await sleep(1500).then(() => app.stats());
  if (isGrowth(last.heap - warm.heap)) console.log(`${label}: see ${await app.snapshot()}`);

  const closed = await app.close(CLOSE_MS);
  await store.stop();
  const title =
    `${label}: ${hostile.made} bursts beside ${ordinary.made} ordinary calls in ${seconds} s ` +
    `(slowest ordinary call ${Math.round(ordinary.slowestMs)} ms, app CPU ${last.cpuSeconds} s, peak RSS ${megabytes(last.peak)})`;
  return report(title, [
    none('Ordinary calls without their right answer', ordinary.failures),
    none('Bursts with an unexpected answer', hostile.failures),
    none('Unhandled rejections and exceptions', last.unhandled),
    none('Errors in the log, before any outage', faults),
    ['Handlers still running', last.running, last.running === 0],
    ['Bytes still charged to callers', last.charged, last.charged === 0],
    noGrowth('Heap growth', last.heap - warm.heap),
    noGrowth('Growth of buffers, outside the heap', last.buffers - warm.buffers),
    ['The app ended by itself after app.close()', closed, closed],
  ]);
}
