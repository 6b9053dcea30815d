// Reads parts of JSON as text, without parsing and serialising them, so that numbers keep their
// digits and keys their order. Every function here expects valid JSON.

import type { Path } from '../common/dotted-path.js';
import {
  OPEN_LIST,
  OPEN_OBJECT,
  QUOTE,
  scanJson,
  SPACE,
  toUnits,
  type JsonVisitor,
} from './scanner.js';

/** The position of each value in the text. A value's id is its rank by start position. */
class JsonIndex implements JsonVisitor {
  /** Where the value's key starts. For a value with no key, it is the value's own start. */
  readonly labelStarts: number[] = [];
  readonly starts: number[] = [];
  readonly ends: number[] = [];
  /** The number of elements or members. */
  readonly counts: number[] = [];
  /** The id of the first value that starts after this one has ended. */
  readonly nextIds: number[] = [];
  readonly decodedStrings = new Map<number, string>();
  /** How long the text would be without white space. */
  compactLength = 0;
  private readonly openIds: number[] = [];
  private keyStart = -1;

  constructor(readonly text: string) {
    scanJson(toUnits(text), this);
  }

  open(at: number): void {
    this.openIds.push(this.add(at, at + '[]'.length));
  }

  close(at: number): void {
    const id = this.openIds.pop()!;
    this.ends[id] = at + 1;
    this.nextIds[id] = this.starts.length;
  }

  key(start: number, end: number): void {
    this.keyStart = start;
    this.compactLength += end - start + ':'.length;
  }

  scalar(start: number, end: number): void {
    this.add(start, end);
  }

  private add(start: number, end: number): number {
    const { openIds, counts } = this;
    const followsComma = openIds.length > 0 && counts[openIds[openIds.length - 1]!]!++ > 0;
    this.compactLength += end - start + (followsComma ? 1 : 0);
    this.labelStarts.push(this.keyStart < 0 ? start : this.keyStart);
    this.keyStart = -1;
    this.ends.push(end);
    counts.push(0);
    this.nextIds.push(this.starts.push(start));
    return this.starts.length - 1;
  }
}

/** One value within compact JSON text. */
export class JsonPart {
  readonly kind: 'list' | 'object' | 'string' | 'scalar';
  readonly start: number;
  readonly end: number;

  constructor(
    private readonly index: JsonIndex,
    private readonly id: number,
  ) {
    this.start = index.starts[id]!;
    this.end = index.ends[id]!;
    const first = index.text.charCodeAt(this.start);
    if (first === OPEN_LIST) this.kind = 'list';
    else if (first === OPEN_OBJECT) this.kind = 'object';
    else this.kind = first === QUOTE ? 'string' : 'scalar';
  }

  get text(): string {
    return this.index.text.slice(this.start, this.end);
  }

  get size(): number {
    return this.end - this.start;
  }

  /** `"key":` for a member of an object, and otherwise empty. */
  get label(): string {
    return this.index.text.slice(this.index.labelStarts[this.id], this.start);
  }

  /** The key of a member of an object. */
  get key(): string {
    return decodeString(this.label.slice(0, -1));
  }

  /** The value of a string. */
  get string(): string {
    const { decodedStrings } = this.index;
    if (!decodedStrings.has(this.id)) decodedStrings.set(this.id, decodeString(this.text));
    return decodedStrings.get(this.id)!;
  }

  get isContainer(): boolean {
    return this.kind === 'list' || this.kind === 'object';
  }

  /** How many elements or members it has. */
  get count(): number {
    return this.index.counts[this.id]!;
  }

  /**
   * Joins items into JSON of this part's kind: elements into a list, `"key":value` into an object.
   */
  wrap(items: readonly string[]): string {
    return this.kind === 'list' ? `[${items.join(',')}]` : `{${items.join(',')}}`;
  }

  *children(): Generator<JsonPart, void> {
    const { index } = this;
    for (let id = this.id + 1; id < index.nextIds[this.id]!; id = index.nextIds[id]!)
      yield new JsonPart(index, id);
  }

  /**
   * An element by index, or a member by key. For a repeated key the last wins, as in `JSON.parse`.
   */
  child(key: string | number): JsonPart | undefined {
    const wanted = String(key);
    let found: JsonPart | undefined;
    let position = 0;
    for (const child of this.children()) {
      if (this.kind === 'object') found = child.key === wanted ? child : found;
      else if (String(position++) === wanted) return child;
    }
    return found;
  }

  at(path: Path): JsonPart | undefined {
    return path.reduce<JsonPart | undefined>((part, key) => part?.child(key), this);
  }

  /** Every string, number and boolean in it, at any depth, as text. Keys are not among them. */
  *values(): Generator<string, void> {
    const { index } = this;
    for (let id = this.id; id < index.nextIds[this.id]!; id++) {
      const part = new JsonPart(index, id);
      if (part.kind === 'string') yield decodeString(part.text);
      else if (part.kind === 'scalar' && part.text !== 'null') yield part.text;
    }
  }
}

/** Indexes JSON text and returns its root value, with the white space between tokens removed. */
export function readJson(text: string): JsonPart {
  const index = new JsonIndex(text);
  return new JsonPart(
    index.compactLength === text.length ? index : new JsonIndex(compact(text)),
    0,
  );
}

function compact(text: string): string {
  const units = toUnits(text);
  const kept = new Uint16Array(units.length);
  let length = 0;
  let at = 0;
  /** Copies a token, and the punctuation before it. */
  const copy = (start: number, end: number): void => {
    for (; at < end; at++) if (at >= start || units[at]! > SPACE) kept[length++] = units[at]!;
  };
  scanJson(units, { key: copy, scalar: copy });
  copy(units.length, units.length);
  return Buffer.from(kept.buffer).toString('utf16le', 0, 2 * length);
}

/** Decodes a JSON string, given with its quotes. */
export const decodeString = (quoted: string): string =>
  quoted.includes('\\') ? (JSON.parse(quoted) as string) : quoted.slice(1, -1);
