// The targets, all on Express. A row's samples compare figures of the same round.
import { BASE_SIZE } from '../measure/cases.js';
import { REVISIONS } from '../measure/requests.js';
import { summarise } from '../measure/statistics.js';

const times = (value) => `${value.toFixed(value < 10 ? 2 : 1)}×`;
const percent = (value) => `${value > 0 ? '+' : ''}${value.toFixed(1)}%`;
const megabytes = (value) => `${value.toFixed(1)} MB`;
const milliseconds = (value) => `${value.toFixed(1)} ms`;
const bytes = (value) => `${value.toLocaleString('en-US')} B`;

const atLeast = (limit, format) => ({ text: `at least ${format(limit)}`, ok: (x) => x >= limit });
const atMost = (limit, format) => ({ text: `at most ${format(limit)}`, ok: (x) => x <= limit });
const under = (limit, format) => ({ text: `under ${format(limit)}`, ok: (x) => x < limit });

const ratio = (a, b) => a.cpu / b.cpu;
const growth = (a, b) => 100 * (ratio(a, b) - 1);

/** The least speed against the peer. Node 20 has none: it must not fall behind a baseline. */
const CALL_TARGETS = {
  ours: { modern: 1.4, legacy: 1.15 },
  ahead: { modern: 1.7, legacy: 1.4 },
};

function rowsOf(major, isControl) {
  const pick = (scenario) => (side, tools, era) => ({ scenario, side, tools, era });
  const [call, large, list, search] = ['call', 'large', 'list', 'search'].map(pick);
  const [boot, counted, overhead] = ['boot', 'instructions', 'overhead'].map(pick);
  const fromNode24 = (bound) => (major >= 24 ? bound : undefined);
  const row = (label, of, figure, format, bound, limit) => {
    return { label, of, figure, format, target: bound?.(limit, format) };
  };
  const againstBaseline = (label, of, tools, era, key = 'cpu') => {
    const sides = [of('ours', tools, era), of('baseline', tools, era)];
    const figure = (ours, baseline) => ours[key] / baseline[key];
    return row(`${label}, cost against the baseline`, sides, figure, times, atMost, 1);
  };
  const eras = Object.entries(REVISIONS);
  const scale = [call('ours', 1000, 'modern'), call('ours', 10, 'modern')];
  const restScale = [call('rest', 1000), call('rest', 10)];
  const boots = [boot('ours', 1000), boot('rest', 1000)];
  const bootRatio = (key) => (ours, rest) => ours[key] / rest[key];
  const added = (key) => (ours, rest) => (ours[key] - rest[key]) / 1e6;
  const ownGrowth = (big, small, restBig, restSmall) =>
    (100 * (big.cpu - small.cpu - (restBig.cpu - restSmall.cpu))) / small.cpu;
  const lists = [
    ...eras.map(([era, revision]) => [BASE_SIZE, era, `100 tools, ${revision}`, 12]),
    [1000, 'modern', `1,000 tools, ${REVISIONS.modern}`, 20],
  ];
  // prettier-ignore
  return [
    ...[['ours', 'Call'], ['ahead', 'Call with `appMiddleware: false`']].flatMap(([side, label]) =>
      eras.map(([era, revision]) =>
        row(`${label}, speed against the peer, ${revision}`,
          [call('peer', BASE_SIZE, era), call(side, BASE_SIZE, era)],
          ratio, times, fromNode24(atLeast), CALL_TARGETS[side][era]))),
    row('500 kB result, cost against the peer',
      [large('ours', BASE_SIZE, 'modern'), large('peer', BASE_SIZE, 'modern')],
      ratio, times, fromNode24(atMost), 1.15),
    ...eras.map(([era, revision]) =>
      row(`Call, cost against REST, ${revision}`,
        [call('ours', BASE_SIZE, era), call('rest', BASE_SIZE)],
        ratio, times, atMost, major >= 24 ? 1.9 : 1.5)),
    row('Call, 1,000 tools against 10', scale, growth, percent, atMost, 10),
    row('The same for plain REST', restScale, growth, percent),
    row('Call, 1,000 tools against 10, less what REST adds', [...scale, ...restScale],
      ownGrowth, percent, atMost, 10),
    ...lists.map(([tools, era, label, limit]) =>
      row(`List, speed against the peer, ${label}`,
        [list('peer', tools, era), list('ours', tools, era)], ratio, times, atLeast, limit)),
    ...lists.map(([tools, era, label]) =>
      row(`List, filtered against whole, ${label}`,
        [list('filtered', tools, era), list('ours', tools, era)], ratio, times, atMost, 2)),
    row('List of 1,000 tools with `search`, size', [search('searchList', 1000, 'modern')],
      (one) => one.bytes, bytes, under, 4000),
    row('A search of 1,000 tools', [search('search', 1000, 'modern')],
      (one) => one.cpu / 1000, milliseconds, under, 5),
    row('List of 1,000 tools with a RolesGuard', [search('guardedList', 1000, 'modern')],
      (one) => one.cpu / 1000, milliseconds, under, 10),
    row('Boot with 1,000 tools, CPU', boots, bootRatio('bootCpuMs'), times, fromNode24(atMost), 1.25),
    row('Boot with 1,000 tools, elapsed', boots, bootRatio('bootMs'), times),
    row('Heap for 1,000 tools, after boot', boots, added('heap'), megabytes, under, 20),
    row('Heap for 1,000 tools, after a list and a call', boots,
      added('usedHeap'), megabytes, under, 20),
    row('REST with the module loaded and used, instructions',
      [counted('ours', BASE_SIZE), counted('rest', BASE_SIZE)],
      (ours, rest) => 100 * (ours.instructions / rest.instructions - 1), percent, atMost, 2),
    row(isControl ? 'REST against itself (control)' : 'REST with the module loaded and used, CPU',
      [overhead('ours', BASE_SIZE)], (ours) => 100 * (ours.growth - 1), percent, atMost, 3),
    ...eras.map(([era, revision]) => againstBaseline(`Call, ${revision}`, call, BASE_SIZE, era)),
    againstBaseline('500 kB result', large, BASE_SIZE, 'modern'),
    againstBaseline('List', list, BASE_SIZE, 'modern'),
    againstBaseline('Boot with 1,000 tools', boot, 1000, undefined, 'bootCpuMs'),
    againstBaseline('REST instructions', counted, BASE_SIZE, undefined, 'instructions'),
  ];
}

export function findCase(cases, wanted) {
  return cases.find((one) => Object.entries(wanted).every(([key, value]) => one[key] === value));
}

function verdictOf({ ok }, { median, low, high }) {
  return `${ok(median) ? 'met' : 'missed'}${ok(low) === ok(high) ? '' : ', within the spread'}`;
}

/** The comparisons whose cases the run holds. */
export function comparisonsOf({ version, cases }) {
  const isControl = cases.some(({ control }) => control);
  return rowsOf(parseInt(version), isControl).flatMap(({ label, of, figure, format, target }) => {
    const found = of.map((wanted) => findCase(cases, { ...wanted, adapter: 'express' }));
    if (found.includes(undefined)) return [];
    const rounds = found[0].samples.map((_, at) =>
      found.map((one) => ({ ...one, ...one.samples[at] })),
    );
    const summary = summarise(rounds.map((round) => figure(...round)));
    const spread = `${format(summary.low)} to ${format(summary.high)}`;
    const verdict = target ? verdictOf(target, summary) : '';
    return [{ label, target: target?.text ?? '', figure: format(summary.median), spread, verdict }];
  });
}
