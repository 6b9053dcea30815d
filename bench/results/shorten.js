// Times shortening a result to 10,000 characters, against JSON.parse of the same text.
import { median } from '../measure/statistics.js';
import { number } from '../report/tables.js';
import { issue, issues, tree } from './records.js';

// The package does not export it, so this is the module as the last build compiled it.
const { fitJson } = await import('../../.cache/modules/budget/fit-json.js');

const WARM_UP = 5;
const ROUNDS = 15;
const FRAME = {
  budget: 10_000,
  selection: {},
  continuation: { call: { name: 'read' } },
  notices: [],
};
const keyed = (records) => Object.fromEntries(records.map((one) => [`issue-${one.id}`, one]));

/** Each gives about as many megabytes as it is asked for. */
const SHAPES = {
  'A list in an envelope': (mb) => JSON.stringify({ items: issues(4000 * mb), total: 1 }),
  'The same, indented': (mb) => JSON.stringify({ items: issues(2500 * mb), total: 1 }, null, 2),
  'A map': (mb) => JSON.stringify(keyed(issues(3800 * mb))),
  Trees: (mb) => JSON.stringify(Array.from({ length: 7 * mb }, () => tree(7))),
  'One string': (mb) => JSON.stringify({ log: `${issue(1).description}\n`.repeat(17_000 * mb) }),
};

function time(work) {
  const start = performance.now();
  work();
  return performance.now() - start;
}

const rows = Object.entries(SHAPES).map(([shape, make]) => {
  const [small, large] = [make(1), make(10)];
  const round = () => ({
    parse: time(() => JSON.parse(small)),
    small: time(() => fitJson(small, FRAME)),
    large: time(() => fitJson(large, FRAME)),
  });
  const rounds = Array.from({ length: WARM_UP + ROUNDS }, round).slice(WARM_UP);
  const middle = (figure) => median(rounds.map(figure));
  return [
    shape,
    number(small.length),
    number(middle((one) => one.small)),
    `${middle((one) => one.small / one.parse).toFixed(2)}×`,
    `${middle((one) => one.large / one.small).toFixed(1)}×`,
  ];
});

const head = ['Shape', 'Characters', 'ms', 'Against parsing (target 3×)', 'Ten times the size'];
console.log(JSON.stringify({ title: 'shortening a result', head, rows }));
