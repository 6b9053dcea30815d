// Reads parts of JSON as text, without parsing and serialising them, so that numbers keep their
// digits and keys their order. Every function here expects valid JSON.

import type { Path } from '../common/dotted-path.js';
import { indexJson, type JsonIndex } from './json-index.js';
import { OPEN_LIST, OPEN_OBJECT, QUOTE } from './scanner.js';

/** One value within compact JSON text. */
export class JsonPart {
  readonly kind: 'list' | 'object' | 'string' | 'scalar';
  readonly start: number;
  readonly end: number;

  constructor(
    private readonly index: JsonIndex,
    private readonly id: number,
  ) {
    this.start = index.start(id);
    this.end = index.end(id);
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
    return this.index.text.slice(this.index.labelStart(this.id), this.start);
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
    return this.index.count(this.id);
  }

  /**
   * Joins items into JSON of this part's kind: elements into a list, `"key":value` into an object.
   */
  wrap(items: readonly string[]): string {
    return this.kind === 'list' ? `[${items.join(',')}]` : `{${items.join(',')}}`;
  }

  *children(): Generator<JsonPart, void> {
    const { index } = this;
    for (let id = this.id + 1; id < index.nextId(this.id); id = index.nextId(id))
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
    for (let id = this.id; id < index.nextId(this.id); id++) {
      const part = new JsonPart(index, id);
      if (part.kind === 'string') yield decodeString(part.text);
      else if (part.kind === 'scalar' && part.text !== 'null') yield part.text;
    }
  }
}

/** Indexes JSON text and returns its root value, with the white space between tokens removed. */
export function readJson(text: string): JsonPart {
  return new JsonPart(indexJson(text), 0);
}

/** Decodes a JSON string, given with its quotes. */
export const decodeString = (quoted: string): string =>
  quoted.includes('\\') ? (JSON.parse(quoted) as string) : quoted.slice(1, -1);
