import { createHash } from 'node:crypto';
import { startApp } from './app-process.js';
import { Caller, Crossed, Unanswered } from './caller.js';
import { MIX } from './mix.js';
import { megabytes, noGrowth, none, report } from './report.js';

/** Mixed calls from many tenants. Tells whether every check passed. */
export async function mixedSoak({ calls, callers: callerCount, seed }) {
  const app = await startApp('test/soak/app.ts');
  const callers = Array.from(
    { length: callerCount },
    (_, number) => new Caller(app.origins[number % app.origins.length], number),
  );
  const deck = Object.keys(MIX).flatMap((kind) => Array(MIX[kind][0]).fill(kind));
  const failures = { crossed: [], unanswered: [], wrong: [] };
  let made = 0;

  async function callOnce(caller, number) {
    const dice = createHash('sha256').update(`${seed}:${number}`).digest();
    const kind = deck[dice.readUInt32BE(0) % deck.length];
    try {
      await MIX[kind][1](caller, `n${number}${'x'.repeat(dice[4] % 6)}`, dice[5] / 256);
    } catch (error) {
      const group =
        error instanceof Crossed ? 'crossed' : error instanceof Unanswered ? 'unanswered' : 'wrong';
      failures[group].push(`${kind}, ${caller.origin}: ${error.message}`);
    }
  }

  /** Calls until `total` are made, and gives the app's figures once it is idle. */
  async function runUntil(total) {
    await Promise.all(
      callers.map(async (caller) => {
        while (made < total) await callOnce(caller, made++);
      }),
    );
    const stats = await app.stats();
    console.log(`${made} calls: heap ${megabytes(stats.heap)}`);
    return stats;
  }

  const started = performance.now();
  const warm = await runUntil(Math.min(Math.ceil(calls / 5), 10_000));
  let last = warm;
  while (made < calls) last = await runUntil(Math.min(made + 20_000, calls));
  const seconds = Math.round((performance.now() - started) / 1000);

  for (const caller of callers) caller.close();
  const closed = await app.close(20_000);
  const stuck = last.waiting + last.neverAborted;
  return report(`${made} calls from ${callerCount} callers in ${seconds} s`, [
    none('Crossed identities', failures.crossed),
    none('Unanswered calls', failures.unanswered),
    none('Wrong answers', failures.wrong),
    none('Unhandled rejections and exceptions', last.unhandled),
    none('Unplanned errors in the log', last.faults),
    [
      'Handlers not told that their caller had gone',
      `${stuck} of ${stuck + last.aborted}`,
      stuck === 0,
    ],
    noGrowth('Heap growth after warm-up', last.heap - warm.heap),
    ['The app ended by itself after app.close()', closed, closed],
  ]);
}
