// JSON is cut as text, and never parsed and written again, so numbers keep their digits and keys
// their order. Every function here takes text that is known to be valid.
import {
  BACKSLASH,
  CLOSE_LIST,
  CLOSE_OBJECT,
  COMMA,
  OPEN_LIST,
  OPEN_OBJECT,
  QUOTE,
} from '../../common/json-bytes.js';

const SPACE = 0x20;
/** Up to here a loop is faster than calling `indexOf`. */
const SHORT_STRING = 24;
/** The end of a longer string is looked for only once. */
const LONG_STRING = 256;

/** Keys and list positions, from the root down. */
export type Path = readonly (string | number)[];

/** The arrays have an entry for each list and object, in the order in which they open. */
interface Index {
  readonly text: string;
  readonly ends: number[];
  readonly commas: number[];
  /** The number of the first one that opens after this one has closed. */
  readonly followers: number[];
  /** The ends of long strings, and the strings that have been decoded, by where they start. */
  readonly stringEnds: Map<number, number>;
  readonly strings: Map<number, string>;
}

/** One value within compact JSON text. */
export class JsonPart {
  readonly kind: 'list' | 'object' | 'string' | 'scalar';

  constructor(
    private readonly index: Index,
    /** Its number in the index, if it is a list or an object. */
    private readonly id: number,
    private readonly labelStart: number,
    readonly start: number,
    readonly end: number,
  ) {
    const first = index.text.charCodeAt(start);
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
    return this.index.text.slice(this.labelStart, this.start);
  }

  /** Of a member of an object. */
  get key(): string {
    return decode(this.index.text.slice(this.labelStart, this.start - 1));
  }

  /** The value of a string. */
  get string(): string {
    const { strings } = this.index;
    if (!strings.has(this.start)) strings.set(this.start, decode(this.text));
    return strings.get(this.start)!;
  }

  get isContainer(): boolean {
    return this.kind === 'list' || this.kind === 'object';
  }

  /** How many elements or members it has. */
  get count(): number {
    return this.isContainer && this.size > 2 ? this.index.commas[this.id]! + 1 : 0;
  }

  /** A list or object like this one, of these elements or labelled members. */
  wrap(items: readonly string[]): string {
    return this.kind === 'list' ? `[${items.join(',')}]` : `{${items.join(',')}}`;
  }

  *children(): Generator<JsonPart, void> {
    if (!this.isContainer) return;
    const { index } = this;
    const { text } = index;
    let id = this.id + 1;
    for (let at = this.start + 1; at < this.end - 1;) {
      const start = this.kind === 'object' ? endOfString(text, at) + 1 : at;
      const first = text.charCodeAt(start);
      const opens = first === OPEN_LIST || first === OPEN_OBJECT;
      const end = opens
        ? index.ends[id]!
        : (index.stringEnds.get(start) ?? endOfPrimitive(text, start));
      yield new JsonPart(index, id, at, start, end);
      if (opens) id = index.followers[id]!;
      at = end + 1;
    }
  }

  /** Every string, number and boolean in it, at any depth, as text. Keys are not among them. */
  *values(): Generator<string, void> {
    const { text } = this.index;
    for (let at = this.start; at < this.end;) {
      if ('[]{},:'.includes(text[at]!)) {
        at++;
        continue;
      }
      const token = text.slice(at, (at = endOfPrimitive(text, at)));
      if (text[at] !== ':' && token !== 'null') yield token[0] === '"' ? decode(token) : token;
    }
  }
}

/** The root of this JSON, without the white space between its tokens. One or two passes. */
export function readJson(text: string): JsonPart {
  const index = indexOf(text) ?? indexOf(compact(text))!;
  return new JsonPart(index, 0, 0, 0, index.text.length);
}

/** `undefined` when the text is not compact. */
function indexOf(text: string): Index | undefined {
  const ends: number[] = [];
  const commas: number[] = [];
  const followers: number[] = [];
  const stringEnds = new Map<number, number>();
  const outer: number[] = [];
  let open = -1;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) {
      const end = endOfString(text, at);
      if (end - at > LONG_STRING) stringEnds.set(at, end);
      at = end - 1;
    } else if (code === COMMA) commas[open]!++;
    else if (code === OPEN_LIST || code === OPEN_OBJECT) {
      outer.push(open);
      open = ends.push(0) - 1;
      commas.push(0);
      followers.push(0);
    } else if (code === CLOSE_LIST || code === CLOSE_OBJECT) {
      ends[open] = at + 1;
      followers[open] = ends.length;
      open = outer.pop()!;
    } else if (code <= SPACE) return undefined;
  }
  return { text, ends, commas, followers, stringEnds, strings: new Map() };
}

/** Moves the characters up within one copy, which is faster to read than the text itself. */
function compact(text: string): string {
  const copy = Buffer.from(text, 'utf16le');
  const units = new Uint16Array(copy.buffer, copy.byteOffset, text.length);
  const end = units.length;
  let kept = 0;
  for (let at = 0; at < end;) {
    const first = units[at++]!;
    if (first <= SPACE) continue;
    units[kept++] = first;
    if (first !== QUOTE) continue;
    while (at < end) {
      const code = (units[kept++] = units[at++]!);
      if (code === QUOTE) break;
      if (code === BACKSLASH) units[kept++] = units[at++]!;
    }
  }
  return copy.toString('utf16le', 0, 2 * kept);
}

const decode = (quoted: string): string =>
  quoted.includes('\\') ? (JSON.parse(quoted) as string) : quoted.slice(1, -1);

function endOfString(text: string, start: number): number {
  for (let at = start + 1; ;) {
    for (const stop = at + SHORT_STRING; at < stop; at++) {
      const code = text.charCodeAt(at);
      if (code === QUOTE) return at + 1;
      if (code === BACKSLASH) at++;
    }
    const quote = text.indexOf('"', at);
    let backslashes = 0;
    while (text.charCodeAt(quote - backslashes - 1) === BACKSLASH) backslashes++;
    at = quote + 1;
    if (backslashes % 2 === 0) return at;
  }
}

function endOfPrimitive(text: string, start: number): number {
  if (text.charCodeAt(start) === QUOTE) return endOfString(text, start);
  let at = start;
  for (; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === COMMA || code === CLOSE_LIST || code === CLOSE_OBJECT) break;
  }
  return at;
}
