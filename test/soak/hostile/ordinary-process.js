// The ordinary users, in a process of their own: making hostile bodies would add to their times.
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { Caller } from '../caller.js';
import { ORDINARY, ORDINARY_WHEN_CALM, signIn } from './ordinary.js';

const PAUSE_MS = 200;
/** V8 compiles code as it gets hot, and what ordinary calls add in that way is not left by hostile ones. */
const WARM_UP_ROUNDS = 60;
const callers = [0, 1].map((number) => new Caller(process.argv[2], number));
const tally = { made: 0, slowestMs: 0, failures: [] };

async function callEach(caller, calls) {
  for (const [name, run] of Object.entries(calls)) {
    const started = performance.now();
    await run(caller, `n${tally.made++}`).catch((error) =>
      tally.failures.push(`${name}: ${error.message}`),
    );
    tally.slowestMs = Math.max(tally.slowestMs, performance.now() - started);
  }
}

for (const caller of callers) {
  await signIn(caller);
  await callEach(caller, { ...ORDINARY, ...ORDINARY_WHEN_CALM });
  for (let round = 0; round < WARM_UP_ROUNDS; round++) await callEach(caller, ORDINARY);
}
tally.slowestMs = 0;
process.send('warm');

await once(process, 'message');
let isOver = false;
process.once('message', () => (isOver = true));
await Promise.all(
  callers.map(async (caller) => {
    while (!isOver) await callEach(caller, ORDINARY).then(() => sleep(PAUSE_MS));
  }),
);
await callEach(callers[0], ORDINARY_WHEN_CALM);
process.send(tally, () => process.exit());
