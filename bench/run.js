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
import { NOT_STANDARD, readOptions, USAGE } from './options.js';
import { buildTargetTable } from './report/comparisons.js';
import { buildTables, textTable } from './report/tables.js';
import { writeDocs } from './report/write-docs.js';

const FORMAT = 2;
const FULL_RUN = Object.keys(MEASURES).filter((scenario) => !MEASURES[scenario].isOnRequest);

function prepare(options) {
  const dist = findBuild(options.dist);
  const baseline = options.baseline && findBuild(options.baseline);
  if (!options.only?.every((scenario) => MEASURES[scenario].isAlone)) installPeer();
  for (const build of [dist, baseline].filter(Boolean)) checkSingleCopies(build);
  return findNodes(options.nodePaths).map((node) => ({ ...options, dist, baseline, node }));
}

async function measure(options) {
  const { isStandard, only, rounds, route } = options;
  const nodes = prepare(options);
  const results = { format: FORMAT, ...describeEnvironment(), isStandard, rounds, route, runs: [] };
  const file = join(OUTPUT, `${only?.join('-') ?? (isStandard ? 'full' : 'partial')}.json`);
  mkdirSync(OUTPUT, { recursive: true });
  for (const onNode of nodes) {
    const { version } = onNode.node;
    const cases = [];
    results.runs.push({ version, cases });
    for (const scenario of only ?? FULL_RUN) {
      for (const adapter of options.adapters ?? MEASURES[scenario].adapters) {
        const start = performance.now();
        cases.push(...(await MEASURES[scenario].measure(scenario, adapter, onNode)));
        // If a later scenario fails, `--from` can still report this one.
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

async function main(options) {
  if (options.help) return console.log(USAGE);
  if (options['cpu-prof']) {
    for (const onNode of prepare(options)) {
      await profile(options.only[0], options.adapters?.[0] ?? 'express', onNode);
    }
    return;
  }
  const results = options.from ? readRun(options.from) : await measure(options);
  console.log(`\n${results.hardware}. The ${results.route} route is called.`);
  for (const run of results.runs) {
    for (const table of [...buildTables(run), buildTargetTable(run)]) {
      if (table.rows.length === 0) continue;
      console.log(`\nNode ${run.version}: ${table.title}\n${textTable(table)}`);
    }
  }
  if (!options.write) return;
  if (!results.isStandard) throw new Error(NOT_STANDARD);
  await writeDocs(results, ROOT);
}

try {
  await main(readOptions());
} catch (error) {
  console.error(error.message);
  // Servers end with their IPC channel.
  process.exit(1);
}
