import { REVISIONS } from '../measure/requests.js';
import { median, summarise } from '../measure/statistics.js';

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
};
const MODULE = { rest: 'without', ours: 'with', baseline: 'baseline' };
export const ADAPTERS = { express: 'Express', fastify: 'Fastify' };
export const JOB_NAMES = {
  totals: 'Total 10,000 invoices by customer, from 100 pages',
  changes: 'Deactivate 50 users, with approval',
  edit: 'Change one word in a page of 20,000 characters',
  csv: 'Fetch a 5 MB export as CSV',
  archive: 'Fetch a 5 MB export as a binary file',
};

export const number = (value) =>
  value.toLocaleString('en-US', { maximumFractionDigits: value < 100 ? 1 : 0 });
export const times = (value) => `${value.toFixed(value < 5 ? 2 : 1)}×`;

export const findCase = (cases, wanted) =>
  cases.find((one) => Object.entries(wanted).every(([key, value]) => one[key] === value));

/** A column of the median and its spread. */
const sampled = (title, key, unit = 1) => [
  title,
  ({ samples }) => {
    const { median, low, high } = summarise(samples.map((sample) => sample[key] / unit));
    return `${number(median)} (${number(low)}–${number(high)})`;
  },
];
const ratio = (title, key, base) => [
  title,
  ({ samples }) => times(median(samples.map((sample) => sample[key] / sample[base]))),
];
/** Shows a column's cell for the case that does the same work with plain calls. */
const withPlainCalls = (key, [title, cell]) => [
  title,
  (one, cases) => {
    const plain = findCase(cases, { side: 'plain', [key]: one[key] });
    return plain ? cell(plain) : '';
  },
];
const count = ({ isRefused, samples: [cost] }, key) => (isRefused ? 'refused' : number(cost[key]));
const beforeAndAfter = (title, key) => [
  title,
  (one, cases) => {
    const plain = findCase(cases, { side: 'plain', job: one.job });
    const isNone = plain.samples[0][key] + one.samples[0][key] === 0;
    return isNone ? '' : `${count(plain, key)} → **${count(one, key)}**`;
  },
];
const isWholeJob = ({ side }) => side === 'whole';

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
const AGAINST_PARSING = [
  ['Result of about 1 MB', ({ shape }) => shape],
  sampled('CPU, ms', 'cpu', 1000),
  ratio('Against `JSON.parse`', 'cpu', 'parse'),
  ratio('10 MB against 1 MB', 'tenfold', 'cpu'),
];

/** By scenario. A table has a row for each case, or for those that `hasRow` chooses. */
const TABLES = {
  jobs: {
    title: 'whole jobs, with plain calls → on the server',
    hasRow: isWholeJob,
    columns: [
      ['Job', ({ job }) => JOB_NAMES[job]],
      beforeAndAfter('Calls', 'calls'),
      beforeAndAfter('Approvals', 'approvals'),
      beforeAndAfter('Characters read', 'read'),
      beforeAndAfter('Characters written', 'written'),
    ],
  },
  listSize: {
    title: 'size of tools/list',
    columns: [
      [
        'An app of 1,000 routes',
        (one) => (isWholeJob(one) ? 'With `search`, `resultBudget` and `scripts`' : 'By default'),
      ],
      ['Characters in `tools/list`', (one) => count(one, 'read')],
    ],
  },
  scripts: {
    title: 'server CPU for a total',
    hasRow: isWholeJob,
    columns: [
      ['Rows', ({ rows }) => (rows === 0 ? 'None' : number(rows))],
      sampled('CPU for the script, ms', 'cpu', 1000),
      withPlainCalls('rows', sampled('CPU for plain calls, ms', 'cpu', 1000)),
    ],
  },
  checks: {
    title: "the checks' share of a small call",
    columns: [
      sampled('Arguments, %', 'arguments'),
      sampled('Failures, %', 'failures'),
      sampled('Headers, %', 'headers'),
      sampled('Secrets, %', 'secrets'),
      sampled('All, %', 'all'),
    ],
  },
  mask: { title: 'secrets and hidden keys', columns: AGAINST_PARSING },
  shorten: { title: 'shortening a result', columns: AGAINST_PARSING },
  call: { title: 'tools/call, small result', columns: REQUESTS },
  large: { title: 'tools/call, 500 kB result', columns: REQUESTS },
  list: { title: 'tools/list', columns: REQUESTS },
  search: { title: 'search and visibility guards', columns: REQUESTS },
  recall: {
    title: 'recall of search',
    columns: [
      ['Ranking', ({ side }) => (side === 'ours' ? '`search_tools`' : 'Plain BM25')],
      ['Operations', ({ tools }) => number(tools)],
      ['Requests', ({ requests }) => number(requests)],
      ['In the first 5', ({ recall }) => `${number(recall[5])}%`],
      ['In the first 10', ({ recall }) => `${number(recall[10])}%`],
    ],
  },
  instructions: {
    title: 'instructions of a REST request',
    columns: [...APP, WITH_MODULE, sampled('Instructions', 'instructions')],
  },
  overhead: { title: 'REST traffic', columns: [...APP, WITH_MODULE, ...COSTS] },
  boot: {
    title: 'boot and heap',
    columns: [
      ...APP,
      WITH_MODULE,
      sampled('Boot, ms', 'bootMs'),
      sampled('Boot CPU, ms', 'bootCpuMs'),
      sampled('First use, ms', 'firstUseMs'),
      sampled('Heap, MB', 'heap', 1e6),
      sampled('After use, MB', 'usedHeap', 1e6),
    ],
  },
};

/** One Node's tables. */
export function buildTables(run) {
  const built = Object.entries(TABLES).map(([scenario, { title, columns, hasRow }]) => {
    const cases = run.cases.filter((one) => one.scenario === scenario);
    const rows = cases
      .filter(hasRow ?? Boolean)
      .map((one) => columns.map(([, cell]) => cell(one, cases)));
    return { scenario, title, head: columns.map(([name]) => name), rows };
  });
  const own = run.cases.flatMap(({ scenario, table }) => (table ? { scenario, ...table } : []));
  return [...built, ...own].filter(({ rows }) => rows.length > 0);
}

/** Markdown that also reads well in a terminal. */
export function textTable({ head, rows }) {
  const widths = head.map((_, at) => Math.max(3, ...[head, ...rows].map((row) => row[at].length)));
  const line = (row) => `| ${row.map((cell, at) => cell.padEnd(widths[at])).join(' | ')} |`;
  return [head, widths.map((width) => '-'.repeat(width)), ...rows].map(line).join('\n');
}
