// README.md, beside this file, gives the method; --help gives the options.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  checkSingleCopies,
  describeEnvironment,
  findBuild,
  findNodes,
  installPeer,
  OUTPUT,
  readJson,
  ROOT,
} from './environment.js';
import { profile } from './measure/profile.js';
import { MEASURES } from './measure/scenarios.js';
import { readOptions, USAGE } from './options.js';
import { tablesOf, textTable } from './report/tables.js';
import { writeDocs } from './report/write-docs.js';

const FORMAT = 1;
const FULL_RUN = Object.keys(MEASURES).filter((scenario) => !MEASURES[scenario].isOnRequest);

function prepare(options) {
  const dist = findBuild(options.dist);
  const baseline = options.baseline && findBuild(options.baseline);
  if (!options.only?.every((scenario) => MEASURES[scenario].isAlone)) installPeer();
  for (const build of [dist, baseline].filter(Boolean)) checkSingleCopies(build);
  return findNodes(options.nodePaths).map((node) => ({ ...options, dist, baseline, node }));
}

async function measure(options) {
  const { isFull, only, rounds, route } = options;
  const nodes = prepare(options);
  const results = { format: FORMAT, ...describeEnvironment(), isFull, rounds, route, runs: [] };
  const file = join(OUTPUT, `${isFull ? 'full' : (only?.join('-') ?? 'partial')}.json`);
  mkdirSync(OUTPUT, { recursive: true });
  for (const onNode of nodes) {
    const { version } = onNode.node;
    const cases = [];
    results.runs.push({ version, cases });
    for (const scenario of only ?? FULL_RUN) {
      for (const adapter of options.adapters ?? MEASURES[scenario].adapters) {
        const start = performance.now();
        cases.push(...(await MEASURES[scenario].measure(scenario, adapter, onNode)));
        // A scenario that fails must not cost the ones before it.
        writeFileSync(file, JSON.stringify(results));
        const seconds = Math.round((performance.now() - start) / 1000);
        console.error(`Node ${version}, ${scenario}, ${adapter}: ${seconds} s`);
      }
    }
  }
  console.error(`Samples are in ${file}`);
  return results;
}

function readRun(file) {
  const results = readJson(file);
  if (results.format !== FORMAT) throw new Error(`${file} is not a run of this benchmark.`);
  return results;
}

/** Adds the second's cases to the first's, for each of the first's Nodes. */
function joinRuns(first, second) {
  const runs = first.runs.map(({ version, cases }) => {
    const added = second.runs.find((run) => run.version === version)?.cases ?? [];
    return { version, cases: [...cases, ...added] };
  });
  return { ...first, runs };
}

async function main(options) {
  if (options.help) return console.log(USAGE);
  if (options['cpu-prof']) {
    for (const onNode of prepare(options)) {
      await profile(options.only[0], options.adapters?.[0] ?? 'express', onNode);
    }
    return;
  }
  const results = options.from
    ? options.from.map(readRun).reduce(joinRuns)
    : await measure(options);
  console.log(`\n${results.hardware}. The ${results.route} route is called.`);
  for (const table of results.runs.flatMap(tablesOf)) {
    console.log(`\n${table.title}\n${textTable(table)}`);
  }
  if (!options.write) return;
  if (!results.isFull) throw new Error('--write needs a full run.');
  await writeDocs(results, ROOT);
}

try {
  await main(readOptions());
} catch (error) {
  console.error(error.message);
  // Servers end with their IPC channel.
  process.exit(1);
}
