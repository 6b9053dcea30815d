import fc from 'fast-check';
import { fitJson } from '../../src/budget/fit-json.js';
import { fitText } from '../../src/budget/fit-text.js';

const holds = (property: fc.IProperty<any>, numRuns = 150) =>
  fc.assert(property, { seed: 14, numRuns });
const frame = (budget: number, selection = {}) => ({
  budget,
  selection,
  continuation: { call: { name: 'read' } },
  notices: [],
});

const unit = fc.constantFrom(...'abc .$*[]0"\\\n\u0001é'.split(''), '😀', 'e\u0301', '👨‍👩‍👧', '\\"');
const word = fc.string({ unit, maxLength: 8 });
const prose = fc.tuple(word, fc.nat(120)).map(([text, times]) => text.repeat(times));
const many = (item: fc.Arbitrary<unknown>) =>
  fc
    .tuple(fc.array(item, { minLength: 1, maxLength: 3 }), fc.nat(40))
    .map(([items, length]) => Array.from({ length }, (_, at) => items[at % items.length]));
const leaf = fc.oneof(word, prose, fc.integer(), fc.boolean(), fc.constant(null));
const valueOf = (depth: number): fc.Arbitrary<any> => {
  if (depth === 0) return leaf;
  const inner = valueOf(depth - 1);
  const record = fc.array(fc.tuple(word, inner), { maxLength: 4 }).map(Object.fromEntries);
  const few = fc.array(inner, { maxLength: 3 });
  const list = many(valueOf(Math.min(depth - 1, 1)));
  const map = list.map((items) => Object.fromEntries(items.map((item, at) => [`k${at}`, item])));
  return fc.oneof(leaf, record, record, few, ...(depth > 1 ? [list, map] : []));
};
const values = valueOf(4);
const budgets = fc.oneof(fc.integer({ min: 200, max: 600 }), fc.integer({ min: 600, max: 5000 }));

/** Whether `part` is `whole` less the ends of its lists, objects and strings. */
function isPartOf(part: any, whole: any): boolean {
  if (typeof part === 'string')
    return whole.startsWith(withoutMarker(part)) && (part as any).isWellFormed();
  if (typeof part !== 'object' || part === null) return part === whole;
  const keys = Object.keys(whole);
  return (
    Array.isArray(part) === Array.isArray(whole) &&
    Object.keys(part).every((key, at) => key === keys[at] && isPartOf(part[key], whole[key]))
  );
}

const withoutMarker = (text: string) => text.replace(/…\[CUT\]$/, '');

/** Every page from this selection on, by way of `next`. */
function pagesOf(fit: (selection: object) => any, selection: any = {}) {
  const pages: any[] = [];
  for (let next = selection; next; next = pages.at(-1).next) {
    if (pages.length > 5000) throw new Error('`next` does not end.');
    const { name: _, ...own } = JSON.parse(JSON.stringify(next));
    pages.push({ ...fit(own), selection: own });
  }
  return pages;
}

describe('fitting generated JSON', () => {
  it('gives a valid part of the original within the budget, and says so', () => {
    holds(
      fc.property(values, budgets, fc.constantFrom(0, 2), (value, budget, indent) => {
        const compact = JSON.stringify(value);
        const { text, notice } = fitJson(JSON.stringify(value, null, indent), frame(budget));
        expect(text.length + notice.length).toBeLessThanOrEqual(budget);
        expect(isPartOf(JSON.parse(text), value)).toBe(true);
        expect(text === compact).toBe(compact.length <= budget);
        expect(notice === '').toBe(text === compact);
      }),
      500,
    );
  });

  it('always offers a `next` that works, and that ends', () => {
    holds(
      fc.property(values, budgets, (value, budget) => {
        const json = JSON.stringify(value);
        const pages = pagesOf((selection) => fitJson(json, frame(budget, selection)));
        expect(pages.length > 1).toBe(json.length > budget);
        for (const { text, notice } of pages)
          expect(text.length + notice.length).toBeLessThanOrEqual(budget);
      }),
    );
  });

  const envelopes: [(list: unknown) => unknown, (page: any) => any][] = [
    [(list) => list, (page) => page],
    [(items) => ({ items, total: 7 }), (page) => page.total && page.items],
    [(rows) => ({ ok: true, data: { rows }, next: 'c' }), (page) => page.next && page.data.rows],
  ];

  it('reaches every element of a list or a map exactly once, in its envelope', () => {
    const items = fc.array(valueOf(2), { minLength: 1, maxLength: 4 });
    const envelope = fc.constantFrom(...envelopes);
    holds(
      fc.property(items, envelope, fc.boolean(), budgets, (some, [wrap, unwrap], isMap, budget) => {
        const list = Array.from({ length: 60 }, (_, id) => ({ id, is: some[id % some.length] }));
        const keyed = Object.fromEntries(list.map((element) => [`k${element.id}`, element]));
        const json = JSON.stringify(wrap(isMap ? keyed : list));
        const pages = pagesOf((selection) => fitJson(json, frame(budget, selection)));
        const seen = pages.flatMap(({ text }) => Object.values(unwrap(JSON.parse(text))));
        expect(seen).toHaveLength(list.length);
        expect(seen.every((element, at) => isPartOf(element, list[at]))).toBe(true);
      }),
      60,
    );
  });

  it('lets `at` read any value whole', () => {
    holds(
      fc.property(values, budgets, fc.array(fc.nat(), { minLength: 5 }), (root, budget, turns) => {
        const at: string[] = [];
        let value = root;
        while (typeof value === 'object' && value !== null && Object.keys(value).length > 0) {
          const keys = Object.keys(value);
          at.push(keys[turns[at.length] % keys.length]);
          value = value[at.at(-1)!];
        }
        const json = JSON.stringify(root);
        const pages = pagesOf((selection) => fitJson(json, frame(budget, selection)), { at });
        const read = pages.map(({ text }) => JSON.parse(text));
        expect(typeof value === 'string' ? read.map(withoutMarker).join('') : read[0]).toEqual(
          value,
        );
      }),
      300,
    );
  });

  it('pages through what `find` and `fields` keep', () => {
    holds(
      fc.property(prose, budgets, (note, budget) => {
        const items = Array.from({ length: 200 }, (_, id) => ({
          id,
          state: id % 3 ? 'open' : 'closed',
        }));
        const json = JSON.stringify({ items, note });
        const pages = pagesOf((selection) => fitJson(json, frame(budget, selection)), {
          find: 'OPEN',
          fields: ['items.id', 'note'],
        });
        const seen = pages.flatMap(({ text }) => JSON.parse(text).items ?? []);
        expect(seen).toEqual(items.filter(({ id }) => id % 3).map(({ id }) => ({ id })));
      }),
      40,
    );
  });
});

describe('fitting generated text', () => {
  it('gives every character once, and cuts at the end of a line where there is one', () => {
    holds(
      fc.property(fc.array(prose), fc.boolean(), budgets, (lines, isCsv, budget) => {
        const whole = lines.join('\n');
        const pages = pagesOf((selection) => fitText(whole, isCsv, frame(budget, selection)));
        expect(pages.map(({ text }) => withoutMarker(text)).join('')).toBe(whole);
        for (const { text: shown, notice, next } of pages) {
          const text = withoutMarker(shown);
          expect(shown).toBe(next && !isCsv ? `${text}…[CUT]` : text);
          expect(shown.length + notice.length).toBeLessThanOrEqual(budget);
          expect(text).not.toMatch(/^(?:\u0301|\u200d|[\udc00-\udfff])|\u200d$/);
          if (next && text.includes('\n')) expect(text.at(-1)).toBe('\n');
        }
      }),
    );
  });
});
