import fc from 'fast-check';
import { quoteJson } from './quote-json.js';

it('quotes any JSON as JSON.stringify does', () => {
  const value = fc.jsonValue({ stringUnit: 'binary' });
  fc.assert(
    fc.property(value, fc.constantFrom('', ' ', '\r\t'), (one, space) => {
      const text = JSON.stringify([one, '"\\'], null, space);
      expect(quoteJson(Buffer.from(text)).toString()).toBe(JSON.stringify(text));
    }),
    { seed: 1, numRuns: 300 },
  );
});
