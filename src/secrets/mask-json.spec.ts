import fc from 'fast-check';
import { readJson } from '../json/json-part.js';
import { JsonMasker, maskJson } from './mask-json.js';
import { Masking } from './masking.js';

// prettier-ignore
const KEYS = [
  'id', 'a', 'b', 'é"', '', 'name', 'key', 'value', 'data', 'password', 'apiKey', 'token', 'nextToken',
  'user', 'pass', 'isSecret', 'lastError',
];
// prettier-ignore
const STRINGS = [
  '', 'plain', 'Zoë', 'a,"}]\\', 'a@example.com', 'postgres://app:9f8a7b6c@db/app', '9f8a7b6c',
  'Authorization', 'smtp_password', '{', '[1]', '/geo?api_key=9f8a', 'A=sk_live_9f8a7b6c9f8a7b6c',
  'sk_live_9f8a7b6c9f8a7b6c', 'Sent Bearer 9f8a7b6c', '\n{"password":"x"}',
];

const { value: anyValue } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 4 },
    fc.constantFrom<unknown>(...STRINGS, 7, null, true),
    fc.array(tie('value'), { maxLength: 3 }),
    fc.dictionary(fc.constantFrom(...KEYS), tie('value'), { maxKeys: 5 }),
    fc.dictionary(fc.constantFrom(...KEYS), tie('value')).map((inner) => JSON.stringify(inner)),
  ),
}));
const anyPaths = fc.subarray(['a', 'a.b', 'data.*', 'name', 'password', 'value', 'smtp_password']);

/** Ways in which an app may write the same value. */
const WRITERS = [
  (value: unknown) => JSON.stringify(value),
  (value: unknown) => `${'[{"a":'.repeat(31)}[${JSON.stringify(value)} ]${'}]'.repeat(31)}`,
  (value: unknown) => ` ${JSON.stringify(value, null, 1).replace(/,$/gm, ' ,')}\n`,
  (value: unknown) => JSON.stringify(value).replace(/(?<!\\)":/g, '" :'),
  (value: unknown) =>
    JSON.stringify(value)
      .replace(/(?<!\\)p/g, '\\u0070')
      .replace(/\//g, '\\/'),
];

it('masks by looking at the suspects just as it would by looking at every value', () => {
  let changed = 0;
  const agrees = (json: string, masking: Masking): void => {
    const whole = new JsonMasker(masking);
    const expected = whole.mask(readJson(json), undefined);
    const masked = maskJson(Buffer.from(json), masking);
    expect(masked && readJson(masked.bytes.toString()).text).toBe(expected);
    if (!masked) return;
    changed++;
    expect(() => JSON.parse(masked.bytes.toString())).not.toThrow();
    expect([masked.redacted, masked.removed]).toEqual([whole.redacted, whole.removed]);
  };
  fc.assert(
    fc.property(
      anyValue,
      fc.constantFrom(...WRITERS),
      anyPaths,
      anyPaths,
      (value, write, hide, reveal) => {
        agrees(write(value), new Masking([], [], true));
        agrees(write(value), new Masking(hide, reveal, true));
        agrees(write(value), new Masking(hide, [], false));
      },
    ),
    { seed: 1, numRuns: 1500 },
  );
  expect(changed).toBeGreaterThan(500);
});

it('reads JSON of any depth that has nothing to mask', () => {
  const json = `${'{"a":['.repeat(50_000)}1${']}'.repeat(50_000)}`;
  expect(maskJson(Buffer.from(json), new Masking([], [], true))).toBeUndefined();
});
