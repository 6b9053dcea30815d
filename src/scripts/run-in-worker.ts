import { Worker } from 'node:worker_threads';
import { ShutdownError } from '../common/cancellation.js';
import { Failure } from '../common/failure.js';
import { TIMED_OUT, within } from '../common/within.js';
import type { McpScriptLimits } from '../interfaces/script-limits.interface.js';
import type { WholeJob } from '../invocation/whole-job.js';
import { isValidJson, nestsDeeper } from '../json/scanner.js';
import { SANDBOX_CODE, WORKER_CODE } from './bundled.js';
import type { WorkerMessage, WorkerSetup } from './messages.interface.js';
import { tooManyCalls, type ScriptCalls } from './script-calls.js';
import type { ScriptNotices } from './script-notices.js';

interface ScriptRun {
  readonly job: WholeJob;
  readonly script: string;
  readonly limits: Required<McpScriptLimits>;
  readonly engine: object;
  readonly calls: ScriptCalls;
  readonly notices: ScriptNotices;
}

const COMPUTE_CHECK_MS = 50;

/**
 * Gives the JSON that the script returns. The engine's own interrupt cannot stop every loop, so a
 * script is stopped by ending its thread. That thread has ended by the time this settles.
 */
export async function runInWorker(run: ScriptRun): Promise<string> {
  const { job, script, limits, engine } = run;
  const workerData: WorkerSetup = {
    engine,
    sandboxCode: SANDBOX_CODE,
    script,
    maxMemoryBytes: limits.maxMemoryBytes,
    maxCalls: limits.maxCalls,
    maxResultBytes: job.server.settings.limits.maxResultBytes,
  };
  // The worker gets none of the app's environment or preloaded modules, and cannot write to its stdout.
  const worker = new Worker(WORKER_CODE, {
    eval: true,
    workerData,
    env: {},
    execArgv: [],
    stdout: true,
    stderr: true,
  });
  let computeCheck: NodeJS.Timeout | undefined;
  const ended = new Promise<string>((resolve, reject) => {
    worker.on('error', reject);
    worker.on('message', (message: WorkerMessage) =>
      receive(message, worker, run, resolve).catch(reject),
    );
    computeCheck = setInterval(() => {
      if (worker.performance.eventLoopUtilization().active <= limits.maxComputeMs) return;
      reject(
        overLimit(
          `computed for over scripts.maxComputeMs (${limits.maxComputeMs} ms). Look for a loop that does not end, and look rows up in a Map.`,
        ),
      );
    }, COMPUTE_CHECK_MS);
  });

  try {
    const json = await within(job.remainingMs, ended, job.cancellation);
    if (json !== TIMED_OUT) return json;
    if (job.cancellation.reason instanceof ShutdownError)
      throw Failure.of(503, 'shutdown', 'The server is shutting down. Run the script again.');
    if (job.cancellation.reason) throw Failure.of(499, 'cancelled', 'The script was cancelled.');
    throw Failure.of(
      504,
      'timeout',
      `The script did not end within scripts.timeoutMs (${job.timeLimitMs} ms). Read less, with a filter.`,
    );
  } finally {
    clearInterval(computeCheck);
    worker.removeAllListeners('message');
    await worker.terminate();
  }
}

async function receive(
  message: WorkerMessage,
  worker: Worker,
  { job, limits, calls, notices }: ScriptRun,
  resolve: (json: string) => void,
): Promise<void> {
  const { maxResultBytes, maxDepth } = job.server.settings.limits;
  switch (message.kind) {
    case 'call':
    case 'all':
      return worker.postMessage(await calls.answer(message));
    case 'log':
      return notices.addLog(message.text);
    case 'notice':
      return notices.addWarning(message.text);
    case 'threw':
      throw Failure.of(400, 'script_error', message.text);
    case 'returned':
      if (isValidJson(Buffer.from(message.text)) && !nestsDeeper(message.text, maxDepth))
        return resolve(message.text);
      throw overLimit(`returned a value that nests deeper than limits.maxDepth (${maxDepth}).`);
    case 'limit':
      if (message.limit === 'maxCalls') throw tooManyCalls(limits.maxCalls);
      throw overLimit(
        message.limit === 'maxMemoryBytes'
          ? `ran out of memory at scripts.maxMemoryBytes (${limits.maxMemoryBytes} bytes). Read and keep less.`
          : `returned more than limits.maxResultBytes (${maxResultBytes} bytes). Return less.`,
      );
  }
}

const overLimit = (what: string): Failure => Failure.of(413, 'script_limit', `The script ${what}`);
