// Each figure stands in one place: in a block of one page, between markers that name its scenario.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { format, resolveConfig } from 'prettier';
import { REVISIONS } from '../measure/requests.js';
import { canDrawChart, drawChart } from './chart.js';
import { compare } from './comparisons.js';
import { buildTables, textTable } from './tables.js';

const { modern, legacy } = REVISIONS;
const PAGES = ['docs/performance.md', 'bench/README.md'];

/** These count and do not time, so they are the same on every machine and Node. */
const COUNTED = ['jobs', 'listSize', 'context', 'recall'];

/** The manual's words for the comparisons that it shows, by their labels. */
const HEADLINES = {
  [`Call, cost against REST, ${modern}`]: 'A tool call costs, against the same route over REST',
  [`Call, speed against the peer, ${modern}`]: "A tool call's speed, against the peer",
  [`Call, speed against the peer, ${legacy}`]: `The same, for a client on revision ${legacy}`,
  'Call with 1,000 tools, speed against the peer': 'The same, in an app of 1,000 routes',
  [`List, speed against the peer, 100 tools, ${modern}`]: "A tool list's speed, against the peer",
  '500 kB result, cost against the peer': 'A 500 kB result costs, against the peer',
  'Boot with 1,000 tools, CPU': 'Boot with 1,000 tools costs, against the app without the module',
  'Heap for 1,000 tools, after a list and a call': 'Heap that 1,000 tools add',
};

function buildHeadlines(run) {
  const compared = compare(run);
  const rows = Object.entries(HEADLINES).flatMap(([label, words]) => {
    const found = compared.find((one) => one.label === label);
    return found ? [[words, found.figure, found.spread]] : [];
  });
  const isComplete = rows.length === Object.keys(HEADLINES).length;
  return isComplete ? [{ scenario: 'cpu', head: ['On Express', 'Median', 'Spread'], rows }] : [];
}

/** The text of each block that the runs have figures for. A timed one has a table for each Node. */
function buildBlocks({ runs, hardware, versions }) {
  const blocks = {};
  for (const run of runs) {
    for (const { scenario, ...table } of [...buildTables(run), ...buildHeadlines(run)]) {
      const machine = `Measured with Node ${run.version} on ${hardware}.`;
      if (COUNTED.includes(scenario)) blocks[scenario] = [textTable(table)];
      else (blocks[scenario] ??= []).push(textTable(table), machine);
    }
  }
  const packages = Object.entries(versions).map(([name, version]) => `\`${name}\` ${version}`);
  if (blocks.call) blocks.versions = [`The packages were ${packages.join(', ')}.`];
  return blocks;
}

/** Rewrites the blocks that `results` has figures for, and leaves the others as they are. */
export async function writeDocs(results, root) {
  const blocks = buildBlocks(results);
  for (const file of PAGES.map((page) => join(root, page))) {
    const page = readFileSync(file, 'utf8').replace(
      /(<!-- bench:(\w+) -->)[^]*?(<!-- \/bench:\2 -->)/g,
      (old, start, name, end) => (blocks[name] ? [start, ...blocks[name], end].join('\n\n') : old),
    );
    writeFileSync(file, await format(page, { ...(await resolveConfig(file)), filepath: file }));
  }
  if (canDrawChart(results)) writeFileSync(join(root, 'docs/performance.svg'), drawChart(results));
}
