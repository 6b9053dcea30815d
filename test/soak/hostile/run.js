import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { startApp } from '../app-process.js';
import { Caller } from '../caller.js';
import { isGrowth, megabytes, noGrowth, none, report } from '../report.js';
import { FLOODS, KINDS } from './kinds.js';
import { ORDINARY, ORDINARY_WHEN_CALM } from './ordinary.js';
import { atOnce, inLanes, register } from './requests.js';

const ADAPTERS = ['express', 'fastify'];
const HEAP_MB = 256;
const KINDS_AT_ONCE = 3;
const ORDINARY_CALLERS = 3;
const PAUSE_MS = 200;
const REREADINGS = 5;
/** Under `limits.shutdownMs`, which an exchange that was never freed would use up. */
const CLOSE_MS = 8000;

/** Hostile traffic beside ordinary calls, on each adapter. Tells whether every check passed. */
export async function hostileSoak(options) {
  if (!Object.keys({ ...KINDS, ...FLOODS }).some((name) => name.includes(options.only)))
    throw new Error(`No kind's name holds "${options.only}".`);
  const results = await Promise.all(ADAPTERS.map((adapter) => soak(adapter, options)));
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

async function soak(adapter, options) {
  const { rounds, seed } = options;
  const app = await startApp('test/soak/hostile/app.ts', {
    args: [adapter],
    flags: [`--max-old-space-size=${HEAP_MB}`],
  });
  const [origin] = app.origins;
  let subjects = 0;
  const callers = Array.from({ length: ORDINARY_CALLERS }, () => new Caller(origin, subjects++));
  const ordinary = { made: 0, slowestMs: 0, failures: [] };
  const hostile = { made: 0, failures: [] };

  async function callEach(caller, calls) {
    for (const [name, run] of Object.entries(calls)) {
      const started = performance.now();
      await run(caller, `n${ordinary.made++}`).catch((error) =>
        ordinary.failures.push(`${name}: ${error.message}`),
      );
      ordinary.slowestMs = Math.max(ordinary.slowestMs, performance.now() - started);
    }
  }

  async function send([name, scale]) {
    const own = [];
    const newCaller = () => own[own.push(new Caller(origin, subjects++)) - 1];
    const started = performance.now();
    try {
      await (KINDS[name] ?? FLOODS[name])(newCaller, scale);
    } catch (error) {
      hostile.failures.push(`${name}, ×${scale}: ${error.message}`);
      // Now, since the app may not live to the report.
      console.log(`  ${adapter}: FAIL ${hostile.failures.at(-1).slice(0, 400)}`);
    }
    for (const caller of own) caller.close();
    hostile.made++;
    console.log(`  ${adapter}: ${name}, ×${scale}: ${Math.round(performance.now() - started)} ms`);
  }

  async function round(number) {
    const floods = burstsOf(FLOODS, [1], adapter, options);
    const deck = shuffled(burstsOf(KINDS, [1, 10], adapter, options), `${seed}:${number}`);
    let isOver = false;
    const beside = atOnce(callers.length, async (index) => {
      while (!isOver) await callEach(callers[index], ORDINARY).then(() => sleep(PAUSE_MS));
    });
    for (const flood of floods) await send(flood);
    await inLanes(deck.length, KINDS_AT_ONCE, (index) => send(deck[index]));
    isOver = true;
    await beside;
    const stats = await app.stats();
    await callEach(callers[0], ORDINARY_WHEN_CALM);
    console.log(`${adapter}, round ${number}: heap ${megabytes(stats.heap)}`);
    return stats;
  }

  // Only ordinary calls warm the app up, so all that hostile ones leave behind counts as growth.
  await register(callers[0]);
  for (const caller of callers) await callEach(caller, { ...ORDINARY, ...ORDINARY_WHEN_CALM });
  const warm = await app.stats();
  console.log(`${adapter}, warm: heap ${megabytes(warm.heap)}`);
  const started = performance.now();
  let last;
  for (let number = 1; number <= rounds; number++) last = await round(number);
  const seconds = Math.round((performance.now() - started) / 1000);

  // The app may still be closing the last burst's connections.
  for (let count = 0; count < REREADINGS && isGrowth(last.heap - warm.heap); count++) {
    last = await app.stats();
    console.log(`${adapter}, read again: heap ${megabytes(last.heap)}`);
  }
  if (isGrowth(last.heap - warm.heap)) console.log(`${adapter}: see ${await app.snapshot()}`);

  for (const caller of callers) caller.close();
  const closed = await app.close(CLOSE_MS);
  const title =
    `${adapter}: ${hostile.made} bursts beside ${ordinary.made} ordinary calls in ${seconds} s ` +
    `(slowest ordinary call ${Math.round(ordinary.slowestMs)} ms, app CPU ${last.cpuSeconds} s, peak RSS ${megabytes(last.peak)})`;
  return report(title, [
    none('Ordinary calls without their right answer', ordinary.failures),
    none('Bursts with an unexpected answer', hostile.failures),
    none('Unhandled rejections and exceptions', last.unhandled),
    none('Errors in the log', last.faults),
    ['Handlers still running', last.running, last.running === 0],
    noGrowth('Heap growth', last.heap - warm.heap),
    noGrowth('Growth of buffers, outside the heap', last.buffers - warm.buffers),
    ['The app ended by itself after app.close()', closed, closed],
  ]);
}
