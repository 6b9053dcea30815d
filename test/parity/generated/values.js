import { COLOURS } from './plan.js';

const AWKWARD = [
  ['', ' ', ' padded ', '.', '..', 'null', 'true', 'false', '007', '1e3', '9007199254740993'],
  ['a,b', 'a;b', 'a|b', 'a b', 'a+b', 'a&b=c', '50%', '%2F', '%zz', 'a/b', 'a\\b', '../x', '?#'],
  ['[1]', '{"a":1}', '[', 'a[b]', '"', "'", '<b>', 'line\nbreak', '\t', '\0', '\u2028', '\ufeff'],
  ['naïve', '日本語', '😀', 'e\u0301', 'constructor', '__proto__', '$&', 'x'.repeat(120)],
].flat();
const KEYS = ['a', 'b c', 'ü', '0', '7', 'a.b', '$gt', 'toString', 'constructor', 'length'];
const NUMBERS = [0, -1, 0.1, -2.5e-7, 1e15, Number.MAX_SAFE_INTEGER, 123456789.125];

export function text(dice) {
  if (dice.chance(0.4)) return dice.pick(AWKWARD);
  const top = dice.chance(0.3) ? 0xd7ff : 0x7e;
  return String.fromCodePoint(...dice.times(1, 8, () => dice.int(0x20, top)));
}

const hex = (dice, length) =>
  dice.times(length, length, () => dice.int(0, 15).toString(16)).join('');

/** An object of any JSON values. */
export function map(dice, depth = 2) {
  return Object.fromEntries(dice.some(KEYS, 0, 3).map((key) => [key, anything(dice, depth - 1)]));
}

export function anything(dice, depth = 1) {
  const kind = dice.int(0, depth > 0 ? 6 : 4);
  if (kind === 5) return map(dice, depth);
  if (kind === 6) return dice.times(0, 3, () => anything(dice, depth - 1));
  return SCALARS[['string', 'string', 'number', 'boolean', 'null'][kind]](dice);
}

export const SCALARS = {
  string: text,
  integer: (dice) => dice.int(-5, 100_000),
  number: (dice) => (dice.chance(0.3) ? dice.pick(NUMBERS) : dice.int(0, 99_999) / 100),
  boolean: (dice) => dice.chance(0.5),
  enum: (dice) => dice.pick(COLOURS),
  date: (dice) => new Date(dice.int(0, 2e12)).toISOString(),
  uuid: (dice) =>
    `${hex(dice, 8)}-${hex(dice, 4)}-4${hex(dice, 3)}-a${hex(dice, 3)}-${hex(dice, 12)}`,
  null: () => null,
  map,
};

/** A value that a field is unlikely to take. No text here is JSON, which a tool would read back. */
export const wrongValue = (dice) => dice.pick([5, 1.5, 'five', true, ['five', 'six']]);
