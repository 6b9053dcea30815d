import {
  BACKSLASH,
  CLOSE_LIST,
  CLOSE_OBJECT,
  COLON,
  COMMA,
  OPEN_LIST,
  OPEN_OBJECT,
  QUOTE,
} from '../common/json-bytes.js';

/** What the functions below give in place of an index, where the bytes are not as expected. */
const INVALID = -1;

const SPACE = 0x20;
const PLUS = 0x2b;
const MINUS = 0x2d;
const DOT = 0x2e;
const ZERO = 0x30;
const NINE = 0x39;
const UPPER_E = 0x45;
const LOWER_E = 0x65;
const WHITESPACE = [...Buffer.from(' \t\n\r')];
const SHORT_ESCAPES = [...Buffer.from('"\\/bfnrt')];
const WORDS = ['true', 'false', 'null'].map((word) => [...Buffer.from(word)]);

/**
 * Whether `JSON.parse` would accept this UTF-8. Most results are passed on as they were written, and
 * building their objects only to learn this would be a quarter of a large call.
 */
export function isValidJson(bytes: Buffer): boolean {
  /** The brackets that must close the innermost list or object, and those around it. */
  let closer: number | undefined;
  const outer: (number | undefined)[] = [];
  let at = 0;
  for (;;) {
    if (closer === CLOSE_OBJECT) at = afterKey(bytes, at);
    if (at === INVALID) return false;

    at = afterSpace(bytes, at);
    const first = bytes[at];
    if (first === OPEN_LIST || first === OPEN_OBJECT) {
      outer.push(closer);
      closer = first === OPEN_LIST ? CLOSE_LIST : CLOSE_OBJECT;
      at = afterSpace(bytes, at + 1);
      if (bytes[at] !== closer) continue;
    } else {
      at = first === QUOTE ? afterString(bytes, at) : afterScalar(bytes, at);
      if (at === INVALID) return false;
      at = afterSpace(bytes, at);
    }

    while (closer !== undefined && bytes[at] === closer) {
      closer = outer.pop();
      at = afterSpace(bytes, at + 1);
    }
    if (closer === undefined) return at === bytes.length;
    if (bytes[at++] !== COMMA) return false;
  }
}

function afterSpace(bytes: Buffer, start: number): number {
  let at = start;
  while (at < bytes.length && bytes[at]! <= SPACE && WHITESPACE.includes(bytes[at]!)) at++;
  return at;
}

/** Passes a key and its colon. */
function afterKey(bytes: Buffer, from: number): number {
  const start = afterSpace(bytes, from);
  const end = bytes[start] === QUOTE ? afterString(bytes, start) : INVALID;
  if (end === INVALID) return INVALID;
  const colon = afterSpace(bytes, end);
  return bytes[colon] === COLON ? colon + 1 : INVALID;
}

function afterString(bytes: Buffer, start: number): number {
  for (let at = start + 1; at < bytes.length; at++) {
    const byte = bytes[at]!;
    if (byte === QUOTE) return at + 1;
    if (byte < SPACE || (byte === BACKSLASH && !isEscape(bytes, ++at))) break;
  }
  return INVALID;
}

const isEscape = (bytes: Buffer, at: number): boolean =>
  SHORT_ESCAPES.includes(bytes[at]!) ||
  /^u[\dA-Fa-f]{4}/.test(bytes.toString('latin1', at, at + 5));

function afterScalar(bytes: Buffer, start: number): number {
  if (bytes[start]! <= NINE) return afterNumber(bytes, start);
  const word = WORDS.find((one) => one.every((byte, index) => bytes[start + index] === byte));
  return word ? start + word.length : INVALID;
}

function afterNumber(bytes: Buffer, start: number): number {
  let at = bytes[start] === MINUS ? start + 1 : start;
  at = bytes[at] === ZERO ? at + 1 : afterDigits(bytes, at);
  if (bytes[at] === DOT) at = afterDigits(bytes, at + 1);
  if (bytes[at] !== LOWER_E && bytes[at] !== UPPER_E) return at;
  const isSigned = bytes[at + 1] === PLUS || bytes[at + 1] === MINUS;
  return afterDigits(bytes, at + (isSigned ? 2 : 1));
}

function afterDigits(bytes: Buffer, start: number): number {
  let at = start;
  while (bytes[at]! >= ZERO && bytes[at]! <= NINE) at++;
  return at > start ? at : INVALID;
}
