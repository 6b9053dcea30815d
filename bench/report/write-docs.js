import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { format, resolveConfig } from 'prettier';
import { REVISIONS } from '../measure/requests.js';
import { drawChart } from './chart.js';
import { number, tablesOf, textTable } from './tables.js';
import { comparisonsOf, findCase } from './targets.js';

const { modern, legacy } = REVISIONS;

/** The comparisons that the manual shows, by their labels. */
const HEADLINES = [
  `Call, speed against the peer, ${modern}`,
  `Call, speed against the peer, ${legacy}`,
  `Call with \`appMiddleware: false\`, speed against the peer, ${modern}`,
  `Call with \`appMiddleware: false\`, speed against the peer, ${legacy}`,
  `List, speed against the peer, 100 tools, ${modern}`,
  '500 kB result, cost against the peer',
  `Call, cost against REST, ${modern}`,
  'REST with the module loaded and used, instructions',
  'Boot with 1,000 tools, CPU',
  'Heap for 1,000 tools, after a list and a call',
];

/** These are the same on every Node, and stand in the manual alone. */
const IN_MANUAL = ['context', 'recall'];

function headlineTable(runs) {
  const compared = runs.map(comparisonsOf);
  const figuresOf = (label) =>
    compared.map((all) => all.find((one) => one.label === label)?.figure ?? 'not measured');
  return textTable({
    head: ['Express', ...runs.map(({ version }) => `Node ${parseInt(version)}`)],
    rows: HEADLINES.map((label) => [label, ...figuresOf(label)]),
  });
}

function listSizes({ cases }) {
  const bytesOf = (scenario, side) =>
    number(findCase(cases, { scenario, side, tools: 1000 }).bytes);
  return `With 1,000 tools, \`tools/list\` is ${bytesOf('list', 'ours')} bytes, and ${bytesOf('search', 'searchList')} with \`search: true\`.`;
}

/** Rewrites what stands between each block's markers. A block that is `undefined` stays as it is. */
async function writeBlocks(file, blocks) {
  let page = readFileSync(file, 'utf8');
  for (const [name, text] of Object.entries(blocks)) {
    const [start, end] = [`<!-- bench:${name} -->`, `<!-- /bench:${name} -->`];
    const block = new RegExp(`${start}[^]*?${end}`);
    if (!block.test(page)) throw new Error(`${file} lacks the markers ${start} and ${end}.`);
    if (text !== undefined) page = page.replace(block, () => [start, text, end].join('\n\n'));
  }
  writeFileSync(file, await format(page, { ...(await resolveConfig(file)), filepath: file }));
}

export async function writeDocs(results, root) {
  const { runs, hardware, versions } = results;
  const tables = runs.flatMap(tablesOf);
  const sections = (test) =>
    tables
      .filter(({ scenario }) => test(scenario))
      .map((table) => `### ${table.title}\n\n${textTable(table)}`)
      .join('\n\n');
  const single = (scenario) => {
    const table = tables.find((one) => one.scenario === scenario);
    return table && textTable(table);
  };
  const machine = `Measured on ${hardware}, with Node ${runs.map((run) => run.version).join(' and ')}.`;
  const packages = Object.entries(versions).map(([name, version]) => `\`${name}\` ${version}`);

  await writeBlocks(join(root, 'docs/performance.md'), {
    ...Object.fromEntries(IN_MANUAL.map((scenario) => [scenario, single(scenario)])),
    list: listSizes(runs[0]),
    cpu: `${headlineTable(runs)}\n\n${machine}`,
  });
  await writeBlocks(join(root, 'bench/README.md'), {
    targets: `${machine} Versions: ${packages.join(', ')}.\n\n${sections((one) => one === 'targets')}`,
    figures: sections((one) => one !== 'targets' && !IN_MANUAL.includes(one)),
  });
  writeFileSync(join(root, 'docs/performance.svg'), drawChart(results));
}
