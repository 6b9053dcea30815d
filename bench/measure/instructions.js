// Counts the instructions of a REST request, which shows a difference too small for the clock.
import { execFile } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { BASE_SIZE, withBaseline } from './cases.js';
import { startRestTraffic } from './rest-traffic.js';

const WARM_UP = 30_000;
const WINDOWS = 5;
const REQUESTS = 700;
/**
 * V8 would time its compiling and collecting by the clock and by other threads, which valgrind slows.
 * A full collection costs as much as 300 requests, so the heap has room to do without one.
 */
const STEADY = [
  '--single-threaded',
  '--no-memory-reducer',
  '--initial-old-space-size=1024',
  '--min-semi-space-size=16',
  '--max-semi-space-size=16',
];

const run = promisify(execFile);

async function count(spec, options) {
  const folder = mkdtempSync(join(tmpdir(), 'mcp-instructions-'));
  const file = join(folder, 'counts');
  const valgrind = ['valgrind', '-q', '--tool=callgrind', '--instr-atstart=no'];
  const command = [...valgrind, `--callgrind-out-file=${file}`, options.node.path, ...STEADY];
  const { server, load } = await startRestTraffic(spec, spec.side, { ...options, command });
  const control = (flag) => run('callgrind_control', [flag, String(server.pid)]);

  await load.run({ requests: options.warmup ?? WARM_UP, ms: Infinity });
  await control('--instr=on');
  const samples = [];
  for (let window = 1; window <= WINDOWS; window++) {
    await control('--zero');
    const { length } = await load.run({ requests: REQUESTS, ms: Infinity });
    await control('--dump');
    const [, total] = /^totals: (\d+)/m.exec(readFileSync(`${file}.${window}`, 'latin1'));
    samples.push({ instructions: Number(total) / length });
  }
  await server.stop();
  rmSync(folder, { recursive: true });
  return { ...spec, samples };
}

export async function measureInstructions(scenario, adapter, options) {
  await run('valgrind', ['--version']).catch(() => {
    throw new Error('Counting instructions needs valgrind. Install it, or choose with --only.');
  });
  const { sides = withBaseline(['rest', 'ours'], options), route } = options;
  // A count does not depend on what else the machine does, so the sides run at once.
  return Promise.all(
    sides.map((side) => count({ scenario, adapter, tools: BASE_SIZE, side, route }, options)),
  );
}
