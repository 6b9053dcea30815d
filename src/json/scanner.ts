// A JSON scanner that validates text and reports where each token is. It builds no objects, so a
// large request costs no memory, and a result can be cut without changing its numbers.

/** JSON text as UTF-8 bytes or as UTF-16 units. Its structure is the same in both. */
export type JsonUnits = Uint8Array | Uint16Array;

/** Called with the position of each token, in order. A string's range includes its quotes. */
export interface JsonVisitor {
  open?(at: number): void;
  close?(at: number): void;
  key?(start: number, end: number): void;
  /** A string, a number, `true`, `false` or `null`. */
  scalar?(start: number, end: number): void;
}

export const SPACE = 0x20;
export const QUOTE = 0x22;
export const BACKSLASH = 0x5c;
export const COMMA = 0x2c;
export const OPEN_LIST = 0x5b;
export const OPEN_OBJECT = 0x7b;
export const CLOSE_LIST = 0x5d;
export const CLOSE_OBJECT = 0x7d;
export const COLON = 0x3a;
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

/** Returned in place of an index where the text is not valid JSON. */
const INVALID = -1;

/** `valid` means that `JSON.parse` would accept it. The scan stops at the first fault. */
export function scanJson(
  units: JsonUnits,
  visitor?: JsonVisitor,
  maxDepth = Infinity,
): 'valid' | 'invalid' | 'too deep' {
  /**
   * The bracket that closes the innermost open list or object. `outer` has those of its parents.
   */
  let closer: number | undefined;
  const outer: (number | undefined)[] = [];
  let at = 0;
  for (;;) {
    if (closer === CLOSE_OBJECT) at = afterKey(units, at, visitor);
    if (at === INVALID) return 'invalid';
    const start = afterSpace(units, at);
    const first = units[start];
    if (first === OPEN_LIST || first === OPEN_OBJECT) {
      if (outer.push(closer) > maxDepth) return 'too deep';
      closer = first === OPEN_LIST ? CLOSE_LIST : CLOSE_OBJECT;
      visitor?.open?.(start);
      at = afterSpace(units, start + 1);
      if (units[at] !== closer) continue;
    } else {
      at = first === QUOTE ? afterString(units, start) : afterLiteral(units, start);
      if (at === INVALID) return 'invalid';
      visitor?.scalar?.(start, at);
      at = afterSpace(units, at);
    }
    while (closer !== undefined && units[at] === closer) {
      visitor?.close?.(at);
      closer = outer.pop();
      at = afterSpace(units, at + 1);
    }
    if (closer === undefined) return at === units.length ? 'valid' : 'invalid';
    if (units[at++] !== COMMA) return 'invalid';
  }
}

export const isValidJson = (bytes: Uint8Array): boolean => scanJson(bytes) === 'valid';

/** A JSON-RPC message and its `params` are the two levels that hold a call's arguments. */
export const LEVELS_ABOVE_ARGUMENTS = 2;

/** Whether JSON text has more than this many levels of lists and objects. */
export const nestsDeeper = (text: string, levels: number): boolean =>
  scanJson(Buffer.from(text), undefined, levels) === 'too deep';

export function afterSpace(units: JsonUnits, start: number): number {
  let at = start;
  while (at < units.length && units[at]! <= SPACE && WHITESPACE.includes(units[at]!)) at++;
  return at;
}

/** Returns the index after a key and its colon. */
function afterKey(units: JsonUnits, from: number, visitor: JsonVisitor | undefined): number {
  const start = afterSpace(units, from);
  const end = units[start] === QUOTE ? afterString(units, start) : INVALID;
  if (end === INVALID) return INVALID;
  visitor?.key?.(start, end);
  const colon = afterSpace(units, end);
  return units[colon] === COLON ? colon + 1 : INVALID;
}

function afterString(units: JsonUnits, start: number): number {
  for (let at = start + 1; at < units.length; at++) {
    const unit = units[at]!;
    if (unit === QUOTE) return at + 1;
    if (unit < SPACE || (unit === BACKSLASH && !isEscape(units, ++at))) break;
  }
  return INVALID;
}

const isEscape = (units: JsonUnits, at: number): boolean =>
  SHORT_ESCAPES.includes(units[at]!) ||
  /^u[\dA-Fa-f]{4}/.test(String.fromCharCode(...units.subarray(at, at + 5)));

function afterLiteral(units: JsonUnits, start: number): number {
  if (units[start]! <= NINE) return afterNumber(units, start);
  const word = WORDS.find((one) => one.every((unit, index) => units[start + index] === unit));
  return word ? start + word.length : INVALID;
}

function afterNumber(units: JsonUnits, start: number): number {
  let at = units[start] === MINUS ? start + 1 : start;
  at = units[at] === ZERO ? at + 1 : afterDigits(units, at);
  if (units[at] === DOT) at = afterDigits(units, at + 1);
  if (units[at] !== LOWER_E && units[at] !== UPPER_E) return at;
  const isSigned = units[at + 1] === PLUS || units[at + 1] === MINUS;
  return afterDigits(units, at + (isSigned ? 2 : 1));
}

function afterDigits(units: JsonUnits, start: number): number {
  let at = start;
  while (units[at]! >= ZERO && units[at]! <= NINE) at++;
  return at > start ? at : INVALID;
}

/** Converts a string to UTF-16 units for `scanJson`, so that its positions are string indexes. */
export function toUnits(text: string): Uint16Array {
  const bytes = Buffer.from(text, 'utf16le');
  return new Uint16Array(bytes.buffer, bytes.byteOffset, text.length);
}
