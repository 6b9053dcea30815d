// The worker thread of one script. It holds the engine, and passes texts between it and the server.

import { parentPort, workerData } from 'node:worker_threads';
import { JSException, QuickJS, type JSValueHandle } from 'quickjs-wasi';
import { replaceInexactNumbers } from '../../json/exact-numbers.js';
import type { ScriptReply, WorkerMessage, WorkerSetup } from '../messages.interface.js';

const MAX_TEXT_LENGTH = 2000;
const MAX_LOG_LINES = 50;
/** The engine's memory grows in steps, so a size this close to the limit counts as full. */
const MEMORY_SLACK_BYTES = 256 * 1024;

const setup = workerData as WorkerSetup;
const post = (message: WorkerMessage): void => parentPort!.postMessage(message);
let logLines = 0;
/**
 * A script can catch the engine's out-of-memory error and go on with partial data. WebAssembly
 * memory never shrinks, so its size shows afterwards whether the limit was reached.
 */
let hasFilledMemory: () => boolean;

/** The one function that the engine can call. Only `sandbox/main.ts` gets it, and not the script. */
function receive(kind: string, text: string, id: number, args: string): void {
  if (hasFilledMemory()) post({ kind: 'limit', limit: 'maxMemoryBytes' });
  else if (kind === 'call' || kind === 'all')
    post({ kind, id, name: text.slice(0, MAX_TEXT_LENGTH), args });
  else if (kind === 'too many calls') post({ kind: 'limit', limit: 'maxCalls' });
  else if (kind === 'returned')
    post(
      Buffer.byteLength(text) > setup.maxResultBytes
        ? { kind: 'limit', limit: 'maxResultBytes' }
        : { kind, text },
    );
  else if (kind === 'notice' || kind === 'threw' || (kind === 'log' && logLines++ < MAX_LOG_LINES))
    post({ kind, text: text.slice(0, MAX_TEXT_LENGTH) });
}

async function start(): Promise<void> {
  let memory!: { readonly buffer: ArrayBufferLike };
  const vm = await QuickJS.create({
    wasi(own: typeof memory) {
      memory = own;
      return {};
    },
    wasm: setup.engine as never,
    memoryLimit: setup.maxMemoryBytes,
    timezoneOffset: 0,
  });
  const fixedBytes = memory.buffer.byteLength - vm.getAllocatedSize();
  hasFilledMemory = () =>
    memory.buffer.byteLength - fixedBytes > setup.maxMemoryBytes - MEMORY_SLACK_BYTES;
  let collator: Intl.Collator | undefined;
  const send = vm.newFunction('send', (kind, text, id, args) => {
    receive(kind.toString(), text.toString(), id.toNumber(), args.toString());
    return vm.undefined;
  });
  const compare = vm.newFunction('compare', (a, b) =>
    (collator ??= new Intl.Collator('en')).compare(a.toString(), b.toString()) < 0
      ? vm.true
      : vm.false,
  );
  const create = vm.evalCode(setup.sandboxCode, 'sandbox');
  const sandbox = vm.callFunction(
    create,
    vm.undefined,
    send,
    compare,
    vm.newNumber(setup.maxCalls),
  );

  /** Enters the sandbox, and lets the script go on until it waits for a call or has ended. */
  function enter(method: string, makeArguments: () => JSValueHandle[]): void {
    try {
      vm.withScope(() =>
        vm.callFunction(sandbox.getProp(method), vm.undefined, ...makeArguments()),
      );
      vm.executePendingJobs();
      vm.withScope(() => vm.callFunction(sandbox.getProp('checkProgress'), vm.undefined));
    } catch (error) {
      const text = error instanceof JSException ? `${error.name}: ${error.message}` : String(error);
      const line = error instanceof JSException && /\bscript:(\d+)/.exec(error.stack ?? '')?.[1];
      if (/out of memory|allocat/i.test(text)) post({ kind: 'limit', limit: 'maxMemoryBytes' });
      else receive('threw', line ? `Line ${line}: ${text}` : text, 0, '');
    }
  }

  parentPort!.on('message', ({ id, isError, json }: ScriptReply) => {
    // The sandbox parses a long integer as a BigInt. A long fraction is quoted, to keep its digits.
    const text = replaceInexactNumbers(new TextDecoder().decode(json), (digits) =>
      /^-?\d+$/.test(digits) ? digits : `"${digits}"`,
    );
    const hasLongNumber = /\d{16}/.test(text);
    enter('settle', () => [
      vm.newNumber(id),
      isError ? vm.true : vm.false,
      vm.newString(text),
      hasLongNumber ? vm.true : vm.false,
    ]);
  });
  // No line break before the script, so that errors have its own line numbers.
  enter('run', () => [vm.evalCode(`(async function () {${setup.script}\n})`, 'script')]);
}

void start();
