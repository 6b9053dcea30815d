// Soaks the built package, in an app that it starts on loopback. See test/soak/README.md.
// Usage: node scripts/soak.js [--calls 200000] [--callers 200] [--seed 1]
//        node scripts/soak.js --hostile [--short] [--rounds 1] [--seed 1] [--only <part of a kind's name>]
import { parseArgs } from 'node:util';
import { hostileSoak } from '../test/soak/hostile/run.js';
import { mixedSoak } from '../test/soak/run.js';

const option = (value) => ({ type: 'string', default: value });
const { hostile, short, only, ...counts } = parseArgs({
  options: {
    hostile: { type: 'boolean' },
    short: { type: 'boolean' },
    only: option(''),
    calls: option('200000'),
    callers: option('200'),
    rounds: option('1'),
    seed: option('1'),
  },
}).values;
for (const [name, text] of Object.entries(counts)) {
  if (!/^[1-9]\d*$/.test(text)) throw new Error(`--${name} takes a whole number above 0.`);
  counts[name] = Number(text);
}

const passed = await (hostile ? hostileSoak({ ...counts, short, only }) : mixedSoak(counts));
process.exit(passed ? 0 : 1);
