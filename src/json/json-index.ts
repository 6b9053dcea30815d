// Finds where each value of a JSON text is. The text must be valid.

import {
  BACKSLASH,
  CLOSE_LIST,
  CLOSE_OBJECT,
  COLON,
  COMMA,
  OPEN_LIST,
  OPEN_OBJECT,
  QUOTE,
  SPACE,
  toUnits,
} from './scanner.js';
import { skipLiteralInText, skipStringInText } from './skip.js';

// Each value has five numbers in the index.
const LABEL_START = 0;
const START = 1;
const END = 2;
const COUNT = 3;
const NEXT_ID = 4;
const FIELDS = 5;

/** The position of each value in compact text. A value's id is its rank by start position. */
export class JsonIndex {
  readonly decodedStrings = new Map<number, string>();

  constructor(
    readonly text: string,
    private readonly values: Int32Array,
  ) {}

  /** Where the value's key starts. For a value with no key, it is the value's own start. */
  labelStart(id: number): number {
    return this.values[id * FIELDS + LABEL_START]!;
  }

  start(id: number): number {
    return this.values[id * FIELDS + START]!;
  }

  end(id: number): number {
    return this.values[id * FIELDS + END]!;
  }

  /** The number of elements or members. */
  count(id: number): number {
    return this.values[id * FIELDS + COUNT]!;
  }

  /** The id of the first value that starts after this one has ended. */
  nextId(id: number): number {
    return this.values[id * FIELDS + NEXT_ID]!;
  }
}

/** Indexes valid JSON text, with the white space between tokens removed. */
export const indexJson = (text: string): JsonIndex =>
  indexCompact(text) ?? indexCompact(removeSpace(text))!;

/** A first guess at the index's size, which doubles when it is too small. */
const CHARACTERS_PER_VALUE = 16;

/** Gives `undefined` at the first white space between tokens. */
function indexCompact(text: string): JsonIndex | undefined {
  let values = new Int32Array(FIELDS * Math.ceil((text.length + 1) / CHARACTERS_PER_VALUE));
  /** The id of the innermost open list or object. `outerIds` has those of its parents. */
  let openId = -1;
  const outerIds: number[] = [];
  let nextId = 0;
  let labelStart = 0;
  for (let at = 0; at < text.length;) {
    const start = at;
    const first = text.charCodeAt(at++);
    if (first <= SPACE) return undefined;
    if (first === COMMA) {
      labelStart = at;
      continue;
    }
    if (first === CLOSE_LIST || first === CLOSE_OBJECT) {
      values[openId * FIELDS + END] = at;
      values[openId * FIELDS + NEXT_ID] = nextId;
      openId = outerIds.pop()!;
      continue;
    }

    const opens = first === OPEN_LIST || first === OPEN_OBJECT;
    if (!opens)
      at = first === QUOTE ? skipStringInText(text, start) : skipLiteralInText(text, start);
    if (first === QUOTE && at < text.length && text.charCodeAt(at) === COLON) {
      at++;
      continue;
    }

    const row = nextId++ * FIELDS;
    if (row === values.length) values = doubleSize(values);
    values[row + LABEL_START] = labelStart;
    values[row + START] = start;
    values[row + END] = at;
    values[row + NEXT_ID] = nextId;
    if (openId >= 0) values[openId * FIELDS + COUNT]!++;
    if (opens) {
      outerIds.push(openId);
      openId = nextId - 1;
      labelStart = at;
    }
  }
  return new JsonIndex(text, values);
}

function doubleSize(values: Int32Array): Int32Array<ArrayBuffer> {
  const larger = new Int32Array(2 * values.length);
  larger.set(values);
  return larger;
}

/** Moves the kept characters to the front of one copy of the text. */
function removeSpace(text: string): string {
  const units = toUnits(text);
  let kept = 0;
  for (let at = 0; at < units.length;) {
    const first = units[at++]!;
    if (first <= SPACE) continue;
    units[kept++] = first;
    if (first !== QUOTE) continue;
    while (at < units.length) {
      const unit = (units[kept++] = units[at++]!);
      if (unit === QUOTE) break;
      if (unit === BACKSLASH) units[kept++] = units[at++]!;
    }
  }
  return Buffer.from(units.buffer, units.byteOffset, 2 * kept).toString('utf16le');
}
