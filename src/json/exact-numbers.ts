import { scanJson, toUnits } from './scanner.js';

/** More digits, or a larger exponent, than a JavaScript number is sure to hold. */
const MAY_BE_INEXACT = /\d[\d.]{15}|\d[eE][+-]?\d{3}/;

/** Reduces a number to its digits and exponent, so that `1500`, `1.5e3` and `1500.0` are equal. */
function normalise(number: string): string {
  const [, whole = '', fraction = '', exponent = 0] =
    /^-?(\d+)(?:\.(\d+))?(?:e(.+))?$/i.exec(number) ?? [];
  const digits = whole + fraction;
  const first = digits.search(/[1-9]/);
  if (first < 0) return whole && '0';
  let end = digits.length;
  while (digits[end - 1] === '0') end--;
  return `${digits.slice(first, end)}e${whole.length - first + Number(exponent)}`;
}

/** Whether `JSON.parse` would round this number, so that it is written back with another value. */
export const isInexact = (token: string): boolean =>
  MAY_BE_INEXACT.test(token) && normalise(token) !== normalise(String(Number(token)));

/** Replaces each number in JSON text that `JSON.parse` would round with what `replace` returns. */
export function replaceInexactNumbers(text: string, replace: (digits: string) => string): string {
  if (!MAY_BE_INEXACT.test(text)) return text;
  let replaced = '';
  let copiedTo = 0;
  scanJson(toUnits(text), {
    scalar(start, end) {
      if (text[start] === '"' || !isInexact(text.slice(start, end))) return;
      replaced += text.slice(copiedTo, start) + replace(text.slice(start, end));
      copiedTo = end;
    },
  });
  return replaced + text.slice(copiedTo);
}

/**
 * Parses a caller's JSON. A number that would be rounded becomes `Infinity`, which calls refuse.
 */
export const parseSentJson = (text: string): unknown =>
  JSON.parse(replaceInexactNumbers(text, () => '1e999'));

/** Parses the app's JSON. A number that would be rounded becomes a string of its digits. */
export const parseKeepingDigits = (text: string): unknown =>
  JSON.parse(replaceInexactNumbers(text, (digits) => `"${digits}"`));

/** Whether a parsed number may have lost digits, in our JSON parser or in the caller's. */
export const mayBeRounded = (value: number): boolean =>
  !Number.isFinite(value) ||
  (Math.abs(value) > Number.MAX_SAFE_INTEGER &&
    Math.abs(value) < 1e21 &&
    Number(value.toPrecision(15)) !== value);
