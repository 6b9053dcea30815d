import { delimiter, join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { ROUTE_CHOICES } from './app/workload.js';
import { ROOT } from './environment.js';
import { REVISIONS } from './measure/requests.js';
import { MEASURES } from './measure/scenarios.js';

export const USAGE = `npm run bench -- [options]     Lists are separated by commas.

  --only <list>      jobs, scripts, checks, mask, call, large, list, search, context, shorten,
                     types, boot; and instructions and overhead, which a full run leaves out
  --adapters <list>  express, fastify
  --sizes <list>     numbers of tools
  --eras <list>      modern (${REVISIONS.modern}), legacy (${REVISIONS.legacy})
  --sides <list>     rest, ours, ahead (appMiddleware: false), filtered, peer
  --data <file>      for search: operations and labelled requests, to measure recall on
  --route <which>    the route that is called: first, middle (default), last
  --rounds <n>       interleaved rounds (15)
  --pairs <n>        pairs of processes for overhead (8)
  --warmup <n>       requests before the first round
  --control          overhead with the module on neither side, which shows the noise
  --node <path>      another Node to run the servers on; repeatable, or list them in BENCH_NODES
  --dist <folder>    the build to measure (dist)
  --baseline <folder>  another build, to compare with in the same rounds
  --cpu-prof         profile one case of the scenario in --only
  --write            put the figures of this run in docs/performance.md and bench/README.md
  --from <file>      report a saved run, and measure nothing`;

export const NOT_STANDARD =
  '--write needs a run by the standard method. Choose its parts with --only, and nothing else.';

const oneOf = (choices) => (value, name) => {
  if (choices.includes(value)) return value;
  throw new Error(`--${name} takes ${choices.join(', ')}; not "${value}".`);
};
const count = (value, name) => {
  if (/^[1-9]\d*$/.test(value)) return Number(value);
  throw new Error(`--${name} takes a whole number above zero; not "${value}".`);
};
const listOf = (read) => (value, name) => value.split(',').map((item) => read(item.trim(), name));

/** Any of these but `only` changes the method, so that the run's figures cannot be published. */
const CHOICES = {
  only: listOf(oneOf(Object.keys(MEASURES))),
  adapters: listOf(oneOf(['express', 'fastify'])),
  sizes: listOf(count),
  eras: listOf(oneOf(Object.keys(REVISIONS))),
  sides: listOf(oneOf(['rest', 'ours', 'ahead', 'filtered', 'peer'])),
  route: oneOf(Object.keys(ROUTE_CHOICES)),
  rounds: count,
  pairs: count,
  warmup: count,
};

export function readOptions() {
  const typed = (type, names) => Object.fromEntries(names.map((name) => [name, { type }]));
  const { values } = parseArgs({
    options: {
      ...typed('string', [...Object.keys(CHOICES), 'dist', 'baseline', 'data', 'from']),
      ...typed('boolean', ['control', 'cpu-prof', 'write', 'help']),
      node: { type: 'string', multiple: true },
    },
  });
  const chosen = Object.keys(CHOICES).filter((name) => name in values);
  const listed = process.env.BENCH_NODES?.split(delimiter).filter(Boolean) ?? [];
  const options = {
    route: 'middle',
    rounds: 15,
    dist: join(ROOT, 'dist'),
    ...values,
    ...Object.fromEntries(chosen.map((name) => [name, CHOICES[name](values[name], name)])),
    // npm runs a script in the package's folder.
    data: values.data && resolve(process.env.INIT_CWD ?? '', values.data),
    nodePaths: [process.execPath, ...listed, ...(values.node ?? [])],
    isStandard: chosen.every((name) => name === 'only') && !values.control && !values.baseline,
  };
  if (options['cpu-prof'] && options.only?.length !== 1) {
    throw new Error('--cpu-prof needs one scenario, such as --only call.');
  }
  if (options.write && !options.isStandard) throw new Error(NOT_STANDARD);
  return options;
}
