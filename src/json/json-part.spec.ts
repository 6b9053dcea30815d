import fc from 'fast-check';
import { readJson, type JsonPart } from './json-part.js';

/** Writes a part again from its children, and checks each child against the value. */
function rewrite(part: JsonPart, value: unknown): string {
  if (part.kind === 'string') expect(part.string).toBe(value);
  if (!part.isContainer) return part.text;
  const members = value as Record<string, unknown>;
  const children = [...part.children()];
  expect([part.count, part.text]).toEqual([Object.keys(members).length, JSON.stringify(value)]);
  return part.wrap(
    children.map(
      (child, at) => child.label + rewrite(child, members[part.kind === 'list' ? at : child.key]),
    ),
  );
}

it('finds every value of any JSON, however it is spaced', () => {
  const escapes = fc.string({
    unit: fc.constantFrom('\\', '"', ' ', ':', ',', ']', 'x'),
    size: 'medium',
  });
  const anyValue = fc.oneof(
    fc.jsonValue({ stringUnit: 'binary' }),
    fc.dictionary(escapes, fc.array(fc.oneof(escapes, fc.nat(9)))),
  );
  fc.assert(
    fc.property(
      anyValue,
      fc.constantFrom('', ' ', '\r\t'),
      fc.constantFrom('', '\n'),
      (value, indent, edge) => {
        const root = readJson(edge + JSON.stringify(value, null, indent) + edge);
        expect(rewrite(root, value)).toBe(JSON.stringify(value));
      },
    ),
    { seed: 1, numRuns: 500 },
  );
});

it('allows space before a colon or a comma', () => {
  expect(readJson('{"a" :1 ,"b" : [ ] }').child('b')?.label).toBe('"b":');
});
