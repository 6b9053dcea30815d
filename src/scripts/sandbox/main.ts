// This folder runs inside QuickJS, before the script, and gives it its globals. Nothing of Node is here.

import { guardBuiltIns } from './guard-built-ins.js';
import { parseResult, stringifyValue } from './json.js';
import { KeyWatch } from './key-watch.js';
import { scanSource } from './scan-source.js';
import { sum } from './sum.js';

/** The worker's `receive`. For a call, `text` is the tool's name. */
type Send = (kind: string, text: string, id: number, args: string) => void;

interface OpenCall {
  readonly kind: 'call' | 'all';
  readonly name: string;
  readonly args: string;
  /** Created when the script makes the call, so that its stack has the script's line. */
  readonly error: Error;
  resolve(value: unknown): void;
  reject(error: Error): void;
}

/** What the worker may call. */
interface Sandbox {
  run(script: () => Promise<unknown>): void;
  settle(id: number, isError: boolean, json: string, hasLongNumber: boolean): void;
  /** Called when the engine is idle. With no open call, the script could never go on. */
  checkProgress(): void;
}

/** Further calls are queued in the engine, so that they count against the script's memory. */
const CALLS_AT_ONCE = 4;
const MAX_ARGUMENTS_LENGTH = 100_000;
/** The engine's error when a variable shadows one of our functions, as in `const sum = sum(list)`. */
const SHADOWS_GLOBAL = /^(?:all|call|sum) is not initialized$/;
const INVALID_DATE =
  'The script used an invalid date, which is neither before nor after any other. Check how the dates are written.';

export default function createSandbox(
  send: Send,
  isBefore: (a: string, b: string) => boolean,
  maxCalls: number,
): Sandbox {
  const calls: (OpenCall | undefined)[] = [];
  let keys: KeyWatch;
  // How many calls the script has made, how many of them went to the server, and how many are answered.
  let made = 0;
  let sent = 0;
  let settled = 0;
  let skippedNulls = 0;
  let hasUsedInvalidDate = false;
  let hasEnded = false;

  const tell = (kind: string, text = ''): void => send(kind, text, 0, '');

  function sendWaitingCalls(): void {
    for (; sent < made && sent - settled < CALLS_AT_ONCE; sent++)
      send(calls[sent]!.kind, calls[sent]!.name, sent, calls[sent]!.args);
  }

  function request(kind: OpenCall['kind'], [name, given, options]: unknown[]): Promise<unknown> {
    if (typeof name !== 'string' || typeof (given ?? {}) !== 'object' || Array.isArray(given))
      throw new TypeError(`Write ${kind}('tool_name', { its: 'arguments' }).`);
    // Models pass the options of `call_read_tool`. Ignoring `find` would count every row.
    if (options !== undefined)
      throw new TypeError(
        `${kind}() takes no third argument. Select rows with filter() and map().`,
      );
    const args = stringifyValue(given ?? {}, 'argument');
    if (args.length > MAX_ARGUMENTS_LENGTH)
      throw new RangeError(`The arguments are over ${MAX_ARGUMENTS_LENGTH} characters.`);
    if (made >= maxCalls) {
      end('too many calls');
      throw new RangeError('Too many calls.');
    }
    const error = new Error();
    return new Promise((resolve, reject) => {
      calls[made++] = { kind, name, args, error, resolve, reject };
      sendWaitingCalls();
    });
  }

  function end(kind: string, text?: string): void {
    if (hasEnded) return;
    hasEnded = true;
    for (const notice of keys.describeMistakes()) tell('notice', notice);
    if (hasUsedInvalidDate) tell('notice', INVALID_DATE);
    if (skippedNulls > 0)
      tell('notice', `sum() left out ${skippedNulls} null${skippedNulls > 1 ? 's' : ''}.`);
    tell(kind, text);
  }

  function endWithError(error: unknown): void {
    if (!(error instanceof Error)) return end('threw', `The script threw ${describe(error)}.`);
    const line = /\bscript:(\d+)/.exec(error.stack ?? '')?.[1];
    const hint = SHADOWS_GLOBAL.test(error.message) ? '. Give your variable another name.' : '';
    end('threw', `${line ? `Line ${line}: ` : ''}${error.name}: ${error.message}${hint}`);
  }

  function endWithValue(value: unknown): void {
    if (value === undefined)
      throw new Error(
        'The script returned nothing. End it with `return <the result>`, outside any function of its own, and check the keys that it reads.',
      );
    if (settled < made)
      throw new Error('The script ended before its calls did. Await each call() and all().');
    end('returned', stringifyValue(value, 'result'));
  }

  const log = (...values: unknown[]): void => tell('log', values.map(describe).join(' '));
  guardBuiltIns(isBefore, () => (hasUsedInvalidDate = true));
  Object.assign(globalThis, {
    call: (...values: unknown[]) => request('call', values),
    all: (...values: unknown[]) => request('all', values),
    sum: (list: unknown, pick?: (element: unknown) => unknown) =>
      sum(list, pick, () => skippedNulls++),
    console: { log, info: log, warn: log, error: log, debug: log, table: log },
  });

  return {
    run(script) {
      keys = new KeyWatch(scanSource(String(script)));
      script().then(endWithValue).catch(endWithError);
    },

    settle(id, isError, json, hasLongNumber) {
      const call = calls[id]!;
      calls[id] = undefined;
      settled++;
      const value = parseResult(json, hasLongNumber);
      if (isError) {
        const body = value as { message: string };
        call.reject(
          Object.assign(call.error, body, { message: `${call.name} failed: ${body.message}` }),
        );
      } else {
        keys.watch(value, call.name);
        call.resolve(value);
      }
      sendWaitingCalls();
    },

    checkProgress() {
      if (settled === made)
        end('threw', 'The script waits for a promise that nothing will settle.');
    },
  };
}

function describe(value: unknown): string {
  if (typeof value !== 'object' || value === null || value instanceof Error) return String(value);
  try {
    return stringifyValue(value, 'result');
  } catch {
    return Object.prototype.toString.call(value);
  }
}
