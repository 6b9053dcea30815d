import { REVISIONS } from '../measure/requests.js';
import { summarise } from '../measure/statistics.js';
import { comparisonsOf } from './targets.js';

const TITLES = {
  call: 'tools/call, small result',
  large: 'tools/call, 500 kB result',
  list: 'tools/list',
  search: 'search and visibility guards',
  recall: 'recall of search',
  instructions: 'instructions of a REST request',
  overhead: 'REST traffic',
  boot: 'boot and heap',
};
const SIDES = {
  rest: 'REST',
  ours: 'ours',
  ahead: 'ours, `appMiddleware: false`',
  baseline: 'baseline',
  filtered: 'ours, filtered',
  peer: 'peer',
  search: 'a search',
  searchList: 'list with search',
  guardedList: 'list with a RolesGuard',
  plain: 'plain BM25',
};
const MODULE = { rest: 'without', ours: 'with', baseline: 'baseline' };
export const ADAPTERS = { express: 'Express', fastify: 'Fastify' };

export const number = (value) =>
  value.toLocaleString('en-US', { maximumFractionDigits: value < 100 ? 1 : 0 });

function figure({ samples }, key, unit = 1) {
  const { median, low, high } = summarise(samples.map((sample) => sample[key] / unit));
  return `${number(median)} (${number(low)}–${number(high)})`;
}

const sampled = (title, key, unit) => [title, (one) => figure(one, key, unit)];
const APP = [
  ['Adapter', ({ adapter }) => ADAPTERS[adapter]],
  ['Tools', ({ tools }) => number(tools)],
];
const WITH_MODULE = ['Module', ({ side, control }) => MODULE[control ? 'rest' : side]];
const COSTS = [sampled('CPU, µs', 'cpu'), sampled('Requests/s', 'rate'), sampled('p99, ms', 'p99')];
const REQUESTS = [
  ...APP,
  ['Side', ({ side }) => SIDES[side]],
  ['Revision', ({ era }) => REVISIONS[era] ?? ''],
  ...COSTS,
  ['Bytes', ({ bytes }) => number(bytes)],
];
const COLUMNS = {
  call: REQUESTS,
  large: REQUESTS,
  list: REQUESTS,
  search: REQUESTS,
  recall: [
    ['Ranking', ({ side }) => SIDES[side]],
    ['Operations', ({ tools }) => number(tools)],
    ['Requests', ({ requests }) => number(requests)],
    ['At 5', ({ recall }) => `${number(recall[5])}%`],
    ['At 10', ({ recall }) => `${number(recall[10])}%`],
  ],
  instructions: [...APP, WITH_MODULE, sampled('Instructions', 'instructions')],
  overhead: [...APP, WITH_MODULE, ...COSTS],
  boot: [
    ...APP,
    WITH_MODULE,
    sampled('Boot, ms', 'bootMs'),
    sampled('Boot CPU, ms', 'bootCpuMs'),
    sampled('First use, ms', 'firstUseMs'),
    sampled('Heap, MB', 'heap', 1e6),
    sampled('After use, MB', 'usedHeap', 1e6),
  ],
};

/** One Node's tables, the targets last. */
export function tablesOf(run) {
  const figures = Object.entries(COLUMNS).map(([scenario, columns]) => ({
    scenario,
    title: `Node ${run.version}: ${TITLES[scenario]}`,
    head: columns.map(([title]) => title),
    rows: run.cases
      .filter((one) => one.scenario === scenario)
      .map((one) => columns.map(([, cell]) => cell(one))),
  }));
  const own = run.cases
    .filter(({ table }) => table)
    .map(({ scenario, table }) => ({
      ...table,
      scenario,
      title: `Node ${run.version}: ${table.title}`,
    }));
  const targets = {
    scenario: 'targets',
    title: `Node ${run.version}: targets`,
    head: ['Server CPU on Express', 'Target', 'Figure', 'Spread', 'Result'],
    rows: comparisonsOf(run).map((one) => [
      one.label,
      one.target,
      one.figure,
      one.spread,
      one.verdict,
    ]),
  };
  return [...figures, ...own, targets].filter(({ rows }) => rows.length > 0);
}

/** Markdown that also reads well in a terminal. */
export function textTable({ head, rows }) {
  const widths = head.map((_, at) => Math.max(3, ...[head, ...rows].map((row) => row[at].length)));
  const line = (row) => `| ${row.map((cell, at) => cell.padEnd(widths[at])).join(' | ')} |`;
  return [head, widths.map((width) => '-'.repeat(width)), ...rows].map(line).join('\n');
}
