import fc from 'fast-check';
import { listNamedEntries } from './named-by.js';
import { parseOutline } from './outline.js';

const server = {
  catalog: { builtIns: new Set(['call_read_tool']), tools: new Map() },
  features: [],
} as never;
const junk = fc.dictionary(fc.constantFrom('a', 'name"', '\\', 'é,:', 'uri'), fc.jsonValue(), {
  maxKeys: 2,
});
const objectOf = (fields: Record<string, fc.Arbitrary<unknown>>) =>
  fc
    .tuple(junk, fc.record(fields, { requiredKeys: [] }), junk)
    .map((parts) => Object.assign({}, ...parts));
const text = fc.oneof(fc.string({ unit: 'grapheme' }), fc.constant('call_read_tool'), junk);
const inner = objectOf({ name: text });
const message = objectOf({
  method: fc.constantFrom(
    'tools/call',
    'prompts/get',
    'resources/read',
    'completion/complete',
    'subscriptions/listen',
  ),
  params: objectOf({
    name: text,
    uri: text,
    arguments: fc.oneof(
      inner,
      inner.map((value) => JSON.stringify(value)),
    ),
    ref: objectOf({ type: fc.constant('ref/prompt'), name: text, uri: text }),
    notifications: objectOf({ resourceSubscriptions: fc.array(text, { maxLength: 3 }) }),
  }),
});

it('names what the whole request names', () => {
  const body = fc.oneof(message, fc.array(message, { maxLength: 3 }));
  fc.assert(
    fc.property(body, fc.constantFrom(0, 1, '\t'), (value, space) => {
      const outline = parseOutline(Buffer.from(JSON.stringify(value, null, space)));
      expect(listNamedEntries(server, outline)).toEqual(listNamedEntries(server, value));
    }),
    { seed: 1, numRuns: 1000 },
  );
});

it.each([
  '{"method":"ping","method":"tools/call","params":{"name":"a"},"params":{"uri":"b"}}',
  '{"\\u006dethod":"tools\\/call","params":{"n\\u0061me":"a\\\\"}}',
  ' {"id":1.5,"result":null}',
])('reads %s as JSON.parse() does', (json) => {
  expect(parseOutline(Buffer.from(json))).toEqual(JSON.parse(json.trim()));
});

it('never throws on bytes that are not JSON', () => {
  const token = fc.constantFrom(...'{}[]":,\\ 1'.split(''), '"params":', '"name":', '"\\u00"');
  fc.assert(
    fc.property(fc.array(token, { maxLength: 30 }), (tokens) => {
      expect(() => parseOutline(Buffer.from(tokens.join('')))).not.toThrow();
    }),
    { seed: 1, numRuns: 2000 },
  );
});
