// Figures that compare cases, all on Express. Each of their samples comes from one round.
// Only the console shows their targets.
import { BASE_SIZE } from '../measure/cases.js';
import { REVISIONS } from '../measure/requests.js';
import { summarise } from '../measure/statistics.js';
import { findCase, number, times } from './tables.js';

const percent = (value) => `${value.toFixed(1)}%`;
const change = (value) => `${value > 0 ? '+' : ''}${percent(value)}`;
const megabytes = (value) => `${value.toFixed(1)} MB`;
const milliseconds = (value) => `${value.toFixed(1)} ms`;

const atLeast = (limit) => ({ word: 'at least', limit, isMet: (value) => value >= limit });
const atMost = (limit) => ({ word: 'at most', limit, isMet: (value) => value <= limit });
const under = (limit) => ({ word: 'under', limit, isMet: (value) => value < limit });

const ratio = (key) => (a, b) => a[key] / b[key];
const cpuRatio = ratio('cpu');
const cpuMs = ({ cpu }) => cpu / 1000;
const cpuGrowth = (a, b) => 100 * (cpuRatio(a, b) - 1);

/** `figure` gets one sample of each of the cases that `wanted` describes. */
const row = (label, wanted, figure, format, target) => ({ label, wanted, figure, format, target });

/** "About ten times as much" for ten times the work. */
const LINEAR = atMost(13);

// prettier-ignore
function listJobRows() {
  const job = (label, name, key, target) =>
    row(label, [{ job: name, side: 'whole' }], (one) => one[key], number, target);
  const script = (rows) => ({ scenario: 'scripts', side: 'whole', rows });
  return [
    job('Totals, calls', 'totals', 'calls', atMost(2)),
    job('Totals, characters read', 'totals', 'read', atMost(1500)),
    job('50 changes, calls', 'changes', 'calls', atMost(1)),
    job('50 changes, approvals', 'changes', 'approvals', atMost(1)),
    job('One word, calls', 'edit', 'calls', atMost(1)),
    job('One word, characters written', 'edit', 'written', under(500)),
    job('CSV export, characters read', 'csv', 'read', under(1000)),
    job('Binary export, characters read', 'archive', 'read', under(1000)),
    row('List of 1,000 tools with `search` and `scripts`, characters',
      [{ scenario: 'listSize', side: 'whole' }], ({ read }) => read, number, under(5500)),
    row('A script over 100 rows', [script(100)], cpuMs, milliseconds, under(100)),
    row('A script over 10,000 rows against 1,000', [script(10_000), script(1000)], cpuRatio, times, LINEAR),
    row('The same, less what a script with no rows costs', [script(10_000), script(1000), script(0)],
      (many, few, none) => (many.cpu - none.cpu) / (few.cpu - none.cpu), times, LINEAR),
  ];
}

// prettier-ignore
function listResultRows(cases) {
  const steps = { mask: ['Masking', atMost(1)], shorten: ['Shortening', atMost(3)] };
  return [
    row('The checks in a small call', [{ scenario: 'checks' }], ({ all }) => all, percent, atMost(5)),
    ...cases.filter(({ scenario }) => scenario in steps).flatMap(({ scenario, shape }) => {
      const [[step, target], wanted] = [steps[scenario], [{ scenario, shape }]];
      return [
        row(`${step} against parsing: ${shape}`, wanted, (one) => one.cpu / one.parse, times, target),
        row(`${step} ten times the size: ${shape}`, wanted, (one) => one.tenfold / one.cpu, times, LINEAR),
      ];
    }),
  ];
}

/** The least speed against the peer, on Node 24 and later. */
const CALL_TARGETS = {
  ours: { modern: 1.4, legacy: 1.15 },
  ahead: { modern: 1.7, legacy: 1.4 },
};

// prettier-ignore
function listRequestRows(major, isControl) {
  const pick = (scenario) => (side, tools, era) => ({ scenario, side, tools, era });
  const [call, large, list, search] = ['call', 'large', 'list', 'search'].map(pick);
  const [boot, counted, overhead] = ['boot', 'instructions', 'overhead'].map(pick);
  const fromNode24 = (target) => (major >= 24 ? target : undefined);
  const eras = Object.entries(REVISIONS);
  const scale = [call('ours', 1000, 'modern'), call('ours', 10, 'modern')];
  const restScale = [call('rest', 1000), call('rest', 10)];
  const boots = [boot('ours', 1000), boot('rest', 1000)];
  const added = (key) => (ours, rest) => (ours[key] - rest[key]) / 1e6;
  const ownGrowth = (big, small, restBig, restSmall) =>
    (100 * (big.cpu - small.cpu - (restBig.cpu - restSmall.cpu))) / small.cpu;
  const lists = [
    ...eras.map(([era, revision]) => [BASE_SIZE, era, `100 tools, ${revision}`, 12]),
    [1000, 'modern', `1,000 tools, ${REVISIONS.modern}`, 20],
  ];
  return [
    ...[['ours', 'Call'], ['ahead', 'Call with `appMiddleware: false`']].flatMap(([side, label]) =>
      eras.map(([era, revision]) =>
        row(`${label}, speed against the peer, ${revision}`,
          [call('peer', BASE_SIZE, era), call(side, BASE_SIZE, era)],
          cpuRatio, times, fromNode24(atLeast(CALL_TARGETS[side][era]))))),
    row('500 kB result, cost against the peer',
      [large('ours', BASE_SIZE, 'modern'), large('peer', BASE_SIZE, 'modern')],
      cpuRatio, times, fromNode24(atMost(1.15))),
    ...eras.map(([era, revision]) =>
      row(`Call, cost against REST, ${revision}`,
        [call('ours', BASE_SIZE, era), call('rest', BASE_SIZE)],
        cpuRatio, times, atMost(major >= 24 ? 1.9 : 1.5))),
    row('Call with 1,000 tools, speed against the peer',
      [call('peer', 1000, 'modern'), call('ours', 1000, 'modern')], cpuRatio, times),
    row('Call, 1,000 tools against 10', scale, cpuGrowth, change, atMost(10)),
    row('The same for plain REST', restScale, cpuGrowth, change),
    row('Call, 1,000 tools against 10, less what REST adds', [...scale, ...restScale],
      ownGrowth, change, atMost(10)),
    ...lists.map(([tools, era, label, limit]) =>
      row(`List, speed against the peer, ${label}`,
        [list('peer', tools, era), list('ours', tools, era)], cpuRatio, times, atLeast(limit))),
    ...lists.map(([tools, era, label]) =>
      row(`List, filtered against whole, ${label}`,
        [list('filtered', tools, era), list('ours', tools, era)], cpuRatio, times, atMost(2))),
    row('A search of 1,000 tools', [search('search', 1000, 'modern')], cpuMs, milliseconds, under(5)),
    row('List of 1,000 tools with a RolesGuard', [search('guardedList', 1000, 'modern')],
      cpuMs, milliseconds, under(10)),
    row('Boot with 1,000 tools, CPU', boots, ratio('bootCpuMs'), times, fromNode24(atMost(1.25))),
    row('Boot with 1,000 tools, elapsed', boots, ratio('bootMs'), times),
    row('Heap for 1,000 tools, after boot', boots, added('heap'), megabytes, under(20)),
    row('Heap for 1,000 tools, after a list and a call', boots, added('usedHeap'), megabytes, under(20)),
    row('REST with the module loaded and used, instructions',
      [counted('ours', BASE_SIZE), counted('rest', BASE_SIZE)],
      (ours, rest) => 100 * (ours.instructions / rest.instructions - 1), change, atMost(2)),
    row(isControl ? 'REST against itself (control)' : 'REST with the module loaded and used, CPU',
      [overhead('ours', BASE_SIZE)], (ours) => 100 * (ours.growth - 1), change, atMost(3)),
  ];
}

/** One row for each case that `--baseline` added. */
function listBaselineRows(cases) {
  const added = cases.filter(({ side, adapter }) => side === 'baseline' && adapter === 'express');
  return added.map(({ scenario, tools, era }) => {
    const about = [scenario, `${number(tools)} tools`, REVISIONS[era]].filter(Boolean).join(', ');
    const wanted = ['ours', 'baseline'].map((side) => ({ scenario, side, tools, era }));
    const key = { boot: 'bootCpuMs', instructions: 'instructions' }[scenario] ?? 'cpu';
    return row(`Cost against the baseline: ${about}`, wanted, ratio(key), times, atMost(1));
  });
}

function judge({ isMet }, { median, low, high }) {
  const verdict = isMet(median) ? 'met' : 'missed';
  return isMet(low) === isMet(high) ? verdict : `${verdict}, within the spread`;
}

/** The comparisons whose cases the run holds. */
export function compare({ version, cases }) {
  const isControl = cases.some(({ control }) => control);
  const rows = [
    ...listJobRows(),
    ...listResultRows(cases),
    ...listRequestRows(parseInt(version), isControl),
    ...listBaselineRows(cases),
  ];
  return rows.flatMap(({ label, wanted, figure, format, target }) => {
    const found = wanted.map((one) => findCase(cases, { ...one, adapter: 'express' }));
    if (found.includes(undefined)) return [];
    const summary = summarise(
      found[0].samples.map((_, round) => figure(...found.map(({ samples }) => samples[round]))),
    );
    const { median, low, high } = summary;
    return {
      label,
      figure: format(median),
      spread: low === high ? '' : `${format(low)} to ${format(high)}`,
      target: target ? `${target.word} ${format(target.limit)}` : '',
      verdict: target ? judge(target, summary) : '',
    };
  });
}

export const buildTargetTable = (run) => ({
  title: 'targets',
  head: ['On Express', 'Figure', 'Spread', 'Target', 'Result'],
  rows: compare(run).map((one) => [one.label, one.figure, one.spread, one.target, one.verdict]),
});
