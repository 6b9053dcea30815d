// Times shortening a result to 10,000 characters, against JSON.parse of the same text.
import { issue, issues, tree } from './records.js';
import { timeAgainstParsing } from './timing.js';

// The package does not export it, so this is the module as the last build compiled it.
const { fitJson } = await import('../../.cache/modules/budget/fit-json.js');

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

const prepare = (text) => () => fitJson(text, FRAME);
const cases = Object.entries(SHAPES).map(([shape, makeText]) => ({
  shape,
  ...timeAgainstParsing(makeText, prepare, Number(process.argv[3])),
}));
console.log(JSON.stringify(cases));
