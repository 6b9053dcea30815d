import { Failure } from '../common/failure.js';
import { afterSpace, OPEN_LIST, QUOTE, scanJson } from '../json/scanner.js';

/** What to read of a value: a scalar, a list's first items, or some of an object's keys. */
type Wanted = true | readonly [Wanted] | { readonly [key: string]: Wanted };

/** The fields of a message that are read before its sender is authorized. See `named-by.ts`. */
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

/** One more than a batch or a list of subscriptions may have, so that an excess is noticed. */
const MAX_ITEMS = 101;
/** The longest wanted key, with every letter written as an escape. */
const MAX_KEY_BYTES = 130;
/** The size limit of an outline, which anyone can keep in our heap while the authorizer runs. */
const MAX_BYTES = 256 * 1024;
const TOO_LONG = Failure.refusal(
  413,
  `The ids, methods, names and URIs of a request may have at most ${MAX_BYTES} bytes together.`,
);

/**
 * Parses only the few fields of a request that authorization needs. Fully parsed JSON can take
 * twenty times its size, which an unauthorized caller must not be able to cost us. Returns a
 * `Failure` if those fields are themselves too long.
 */
export function parseOutline(bytes: Buffer): unknown {
  try {
    const isBatch = bytes[afterSpace(bytes, 0)] === OPEN_LIST;
    const outline = readWanted(bytes, isBatch ? [MESSAGE] : MESSAGE);
    return Buffer.byteLength(JSON.stringify([outline])) > MAX_BYTES ? TOO_LONG : outline;
  } catch (error) {
    if (error === TOO_LONG) return error;
    throw error;
  }
}

/**
 * Builds a value after the scan. A key may be repeated a million times, and only the last counts.
 */
type LazyValue = () => unknown;

interface OpenValue {
  readonly wanted: Exclude<Wanted, true>;
  readonly children: Map<string | number, LazyValue>;
  /** The key whose value comes next. */
  key?: string;
}

function readWanted(bytes: Buffer, root: Wanted): unknown {
  const stack: OpenValue[] = [{ wanted: [root], children: new Map() }];
  /** The nesting depth inside a value that is being skipped. */
  let skippedDepth = 0;

  function wantedHere(): Wanted | undefined {
    if (skippedDepth > 0) return undefined;
    const { wanted, children, key } = stack.at(-1)!;
    if (Array.isArray(wanted)) return children.size < MAX_ITEMS ? wanted[0] : undefined;
    return key && Object.hasOwn(wanted, key) ? (wanted as Record<string, Wanted>)[key] : undefined;
  }

  function keep(value: LazyValue): void {
    const { children, key } = stack.at(-1)!;
    children.set(key ?? children.size, value);
  }

  scanJson(bytes, {
    open(at) {
      const wanted = wantedHere();
      if (typeof wanted === 'object' && Array.isArray(wanted) === (bytes[at] === OPEN_LIST)) {
        const opened = { wanted, children: new Map() };
        keep(() => build(opened));
        stack.push(opened);
        return;
      }
      if (wanted) keep(() => null);
      skippedDepth++;
    },
    close() {
      if (skippedDepth > 0) skippedDepth--;
      else stack.pop();
    },
    key(start, end) {
      if (skippedDepth === 0) stack.at(-1)!.key = readKey(bytes, start, end);
    },
    scalar(start, end) {
      const wanted = wantedHere();
      if (wanted) keep(() => readScalar(bytes.subarray(start, end), wanted));
    },
  });
  return stack[0]!.children.get(0)?.();
}

function build({ wanted, children }: OpenValue): unknown {
  const entries = Array.from(children, ([key, value]) => [key, value()] as const);
  return Array.isArray(wanted) ? entries.map(([, value]) => value) : Object.fromEntries(entries);
}

function readKey(bytes: Buffer, start: number, end: number): string {
  if (end - start > MAX_KEY_BYTES) return '';
  const text = bytes.toString('latin1', start, end);
  return text.includes('\\') ? JSON.parse(text) : text.slice(1, -1);
}

function readScalar(token: Buffer, wanted: Wanted): unknown {
  // Refuse a long string before decoding it, which would cost much more than scanning it did.
  if (wanted === true && token.length > MAX_BYTES && token[0] === QUOTE) throw TOO_LONG;
  const value: unknown = JSON.parse(token.toString());
  if (wanted === true || typeof value !== 'string') return value;
  // Some hosts send an object as a string of JSON.
  return /^\s*\{/.test(value) ? readWanted(Buffer.from(value), wanted) : null;
}
