import fc from 'fast-check';
import { quoteJson, maxQuotedLength } from './quote-json.js';

it('quotes any JSON as JSON.stringify does', () => {
  const value = fc.jsonValue({ stringUnit: 'binary' });
  fc.assert(
    fc.property(value, fc.constantFrom('', ' ', '\r\t'), (one, space) => {
      const text = JSON.stringify([one, '"\\'], null, space);
      const json = Buffer.from(text);
      const target = Buffer.alloc(1 + maxQuotedLength(json));
      expect(target.toString('utf8', 1, quoteJson(json, target, 1))).toBe(JSON.stringify(text));
    }),
    { seed: 1, numRuns: 300 },
  );
});
