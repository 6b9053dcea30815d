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
import { Refusal } from '../common/refusal.js';

/** What to read of a value: a scalar, a list's first items, or some of an object's keys. */
type Wanted = true | readonly [Wanted] | { readonly [key: string]: Wanted };

/** Everything that is read of a message until its sender is admitted. See `namedBy`. */
const MESSAGE: Wanted = {
  id: true,
  method: true,
  result: true,
  params: {
    name: true,
    uri: true,
    taskId: true,
    ref: { type: true, name: true, uri: true },
    arguments: { name: true },
    notifications: { resourceSubscriptions: [true] },
  },
};
/** One more than a batch, or a list of subscriptions, may have. */
const MAX_ITEMS = 101;
/** The longest wanted key, with every letter written as an escape. */
const MAX_KEY_BYTES = 130;
/** An outline stays in the heap for as long as the authorizer takes, whoever sent it. */
const MAX_BYTES = 256 * 1024;
const TOO_LONG = new Refusal(
  413,
  `The ids, methods, names and URIs of a request may have at most ${MAX_BYTES} bytes together.`,
);
const BYTE_ORDER_MARK = Buffer.from('\ufeff');

/**
 * The few fields of a request that admission needs, in memory that does not grow with the rest:
 * parsed whole, JSON can take twenty times its bytes. It does not check that the JSON is valid.
 * Gives a `Refusal` where those fields are themselves too long.
 */
export function outlineOf(bytes: Buffer): unknown {
  const start = skipSpace(bytes, bytes.subarray(0, 3).equals(BYTE_ORDER_MARK) ? 3 : 0);
  try {
    const outline = read(
      bytes,
      start,
      bytes.length,
      bytes[start] === OPEN_LIST ? [MESSAGE] : MESSAGE,
    );
    return Buffer.byteLength(JSON.stringify([outline])) > MAX_BYTES ? TOO_LONG : outline;
  } catch (error) {
    if (error === TOO_LONG) return error;
    throw error;
  }
}

function read(bytes: Buffer, from: number, end: number, wanted: Wanted): unknown {
  const start = skipSpace(bytes, from);
  const isList = Array.isArray(wanted);
  if (bytes[start] === OPEN_LIST) return isList ? readList(bytes, start, wanted[0]) : null;
  if (bytes[start] === OPEN_OBJECT)
    return wanted === true || isList ? null : readObject(bytes, start, wanted as never);

  // Decoding megabytes only to refuse them would cost many times what reading them did.
  if (wanted === true && end - start > MAX_BYTES && bytes[start] === QUOTE) throw TOO_LONG;
  const value = scalarAt(bytes, start, end);
  if (wanted === true || typeof value !== 'string') return value;
  // Hosts send objects as JSON text.
  const text = Buffer.from(value);
  return text[skipSpace(text, 0)] === OPEN_OBJECT ? read(text, 0, text.length, wanted) : null;
}

function readList(bytes: Buffer, start: number, wanted: Wanted): unknown[] {
  const items: unknown[] = [];
  if (bytes[skipSpace(bytes, start + 1)] === CLOSE_LIST) return items;
  let at = start;
  do {
    const end = endOfPart(bytes, at + 1);
    items.push(read(bytes, at + 1, end, wanted));
    at = end;
  } while (bytes[at] === COMMA && items.length < MAX_ITEMS);
  return items;
}

function readObject(bytes: Buffer, start: number, wanted: Record<string, Wanted>): object {
  // Of two equal keys the last counts, as in JSON.parse().
  const found = new Map<string, [start: number, end: number]>();
  let at = start;
  do {
    const colon = endOfPart(bytes, at + 1);
    if (bytes[colon] !== COLON) break;
    const key = keyAt(bytes, skipSpace(bytes, at + 1));
    at = endOfPart(bytes, colon + 1);
    if (typeof key === 'string' && Object.hasOwn(wanted, key)) found.set(key, [colon + 1, at]);
  } while (bytes[at] === COMMA);
  return Object.fromEntries(
    [...found].map(([key, range]) => [key, read(bytes, ...range, wanted[key]!)]),
  );
}

function keyAt(bytes: Buffer, start: number): unknown {
  const end = endOfString(bytes, start) + 1;
  if (end - start > MAX_KEY_BYTES) return undefined;
  const text = bytes.toString('latin1', start, end);
  if (!text.includes('\\')) return text.slice(1, -1);
  // A JSON.parse() that fails is slow, and there may be a million keys.
  return /^"(?:\w|\\u[\dA-Fa-f]{4})+"$/.test(text) ? JSON.parse(text) : undefined;
}

function scalarAt(bytes: Buffer, start: number, end: number): unknown {
  try {
    return JSON.parse(bytes.toString('utf8', start, end));
  } catch {
    return undefined;
  }
}

/** The index of the colon, comma or closing bracket that follows one key or value. */
function endOfPart(bytes: Buffer, start: number): number {
  let depth = 0;
  for (let at = start; at < bytes.length; at++) {
    const byte = bytes[at];
    if (byte === QUOTE) at = endOfString(bytes, at);
    else if (byte === OPEN_OBJECT || byte === OPEN_LIST) depth++;
    else if (byte === CLOSE_OBJECT || byte === CLOSE_LIST) {
      if (depth-- === 0) return at;
    } else if (depth === 0 && (byte === COMMA || byte === COLON)) return at;
  }
  return bytes.length;
}

/** The index of the closing quote; `start` itself where no string starts there. */
function endOfString(bytes: Buffer, start: number): number {
  if (bytes[start] !== QUOTE) return start;
  let at = start + 1;
  while (at < bytes.length && bytes[at] !== QUOTE) at += bytes[at] === BACKSLASH ? 2 : 1;
  return at;
}

function skipSpace(bytes: Buffer, start: number): number {
  let at = start;
  while (at < bytes.length && bytes[at]! <= 0x20) at++;
  return at;
}
