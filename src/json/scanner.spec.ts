import fc from 'fast-check';
import { isValidJson } from './scanner.js';

const isJsonText = (text: string): boolean => isValidJson(Buffer.from(text));

function parses(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

// prettier-ignore
const PIECES = [
  '{', '}', '[', ']', ',', ':', '"', '"a"', '"a":', '\\', '\\u00e9', '\\u00g9', '\\n', '\\x', '/',
  '0', '1', '-', '+', '.', 'e', 'E', 'true', 'false', 'null', 'nul', 'NaN', "'",
  ' ', '\t', '\n', '\r', '\f', '\0', '\x1f', '\x7f', '\u00a0', '\ufeff', '\u2028', '\ud800', '😀', '',
];

const agrees = (text: string): boolean => isJsonText(text) === parses(text);

it('agrees with JSON.parse on every text of up to three pieces', () => {
  const texts = PIECES.flatMap((a) => PIECES.flatMap((b) => PIECES.map((c) => a + b + c)));
  expect(texts.filter((text) => !agrees(text))).toEqual([]);
});

it('accepts any JSON, and agrees with JSON.parse once a part of it is replaced', () => {
  const json = fc
    .tuple(fc.jsonValue({ stringUnit: 'binary' }), fc.constantFrom('', ' ', '\r\t'))
    .map(([value, space]) => JSON.stringify([{ value }, value], null, space));
  const edit = fc.tuple(fc.nat(), fc.nat(2), fc.constantFrom(...PIECES));
  fc.assert(
    fc.property(json, fc.array(edit, { minLength: 10 }), (text, edits) => {
      const edited = edits.map(([place, length, piece]) => {
        const at = place % text.length;
        return text.slice(0, at) + piece + text.slice(at + length);
      });
      return isJsonText(text) && edited.every(agrees);
    }),
    { seed: 1, numRuns: 1500 },
  );
});

it('takes any depth, and a long text of any one kind', () => {
  const size = 1_000_000;
  const texts = [
    '['.repeat(size) + ']'.repeat(size),
    `"${'\\n'.repeat(size)}"`,
    `${' '.repeat(size)}${'1'.repeat(size)}`,
  ];
  expect(texts.map(isJsonText)).toEqual([true, true, true]);
  expect(texts.map((text) => isJsonText(`${text}]`))).toEqual([false, false, false]);
});
