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
  const runs = [];
  for (const onNode of prepare(options)) {
    const { version } = onNode.node;
    const cases = [];
    for (const scenario of options.only ?? FULL_RUN) {
      for (const adapter of options.adapters ?? MEASURES[scenario].adapters) {
        const start = performance.now();
        cases.push(...(await MEASURES[scenario].measure(scenario, adapter, onNode)));
        const seconds = Math.round((performance.now() - start) / 1000);
        console.error(`Node ${version}, ${scenario}, ${adapter}: ${seconds} s`);
      }
    }
    runs.push({ version, cases });
  }
  const { isFull, rounds, route } = options;
  const results = { format: FORMAT, ...describeEnvironment(), isFull, rounds, route, runs };
  const file = join(OUTPUT, isFull ? 'full.json' : 'partial.json');
  mkdirSync(OUTPUT, { recursive: true });
  writeFileSync(file, JSON.stringify(results));
  console.error(`Samples are in ${file}`);
  return results;
}

async function main(options) {
  if (options.help) return console.log(USAGE);
  if (options['cpu-prof']) {
    for (const onNode of prepare(options)) {
      await profile(options.only[0], options.adapters?.[0] ?? 'express', onNode);
    }
    return;
  }
  const results = options.from ? readJson(options.from) : await measure(options);
  if (results.format !== FORMAT) throw new Error(`${options.from} is not a run of this benchmark.`);
  console.log(`\n${results.hardware}. The ${results.route} route is called.`);
  for (const table of results.runs.flatMap(tablesOf)) {
    console.log(`\n${table.title}\n${textTable(table)}`);
  }
  if (!options.write) return;
  if (!results.isFull) throw new Error('--write needs a full run.');
  writeDocs(results, join(ROOT, 'docs'));
}

try {
  await main(readOptions());
} catch (error) {
  console.error(error.message);
  // Servers end with their IPC channel.
  process.exit(1);
}
