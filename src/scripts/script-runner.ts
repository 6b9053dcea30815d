import { fitJson } from '../budget/fit-json.js';
import { Failure, NOT_RUN } from '../common/failure.js';
import type { McpScriptLimits } from '../interfaces/script-limits.interface.js';
import type { WholeJob } from '../invocation/whole-job.js';
import { statusForShortage } from '../quota/process-memory.js';
import type { Quota } from '../quota/quota.js';
import { fitFailure } from '../budget/fit-result.js';
import { jsonPayloadOfText } from '../results/payload.js';
import type { ToolSuccess } from '../results/tool-success.js';
import { ENGINE_BASE64 } from './bundled.js';
import { ScriptCalls } from './script-calls.js';
import { ScriptNotices } from './script-notices.js';
import { runInWorker } from './run-in-worker.js';

// Node has this global, but only TypeScript's DOM library declares it.
declare const WebAssembly: { compile(bytes: Uint8Array): Promise<object> };

const MAX_WAIT_MS = 10_000;
const RETURN_LESS = { ending: 'To see the rest, have the script return less.' };

/** Runs one server's scripts, each in a worker thread of its own. */
export class ScriptRunner {
  /** Compiled once. Every worker shares the code, and has its own memory. */
  private readonly engine = WebAssembly.compile(Buffer.from(ENGINE_BASE64, 'base64'));

  constructor(
    private readonly limits: Required<McpScriptLimits>,
    private readonly running: Quota,
  ) {}

  async run(job: WholeJob, script: string): Promise<ToolSuccess> {
    const { limits } = this;
    const budget = job.server.settings.resultBudget || Infinity;
    job.timeLimitMs = Math.min(job.timeLimitMs, limits.timeoutMs);

    const waitMs = Math.min(MAX_WAIT_MS, job.remainingMs / 2);
    const slot = await this.running.waitFor(
      job.caller.holdings.account,
      1,
      waitMs,
      job.cancellation,
    );
    if (typeof slot === 'string') {
      const busy =
        slot === 'share'
          ? 'Your last script is still running.'
          : `The server is running scripts.maxRunning (${limits.maxRunning}) scripts.`;
      throw Failure.of(
        statusForShortage(slot),
        'too_many_scripts',
        `${busy} ${NOT_RUN} Try again later.`,
      );
    }

    const notices = new ScriptNotices();
    try {
      const calls = new ScriptCalls(job, limits.maxCalls, notices);
      const json = await runInWorker({
        job,
        script,
        limits,
        engine: await this.engine,
        calls,
        notices,
      });
      const fitted = fitJson(json, {
        budget,
        selection: {},
        continuation: RETURN_LESS,
        notices: notices.list(),
      });
      if (fitted.text.length > budget)
        throw Failure.of(
          413,
          'result_too_large',
          `The result is over resultBudget (${budget} characters). Return less.`,
        );
      return {
        json: jsonPayloadOfText(fitted.text),
        blocks: [],
        notices: fitted.notice ? [fitted.notice] : [],
      };
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      throw fitFailure(
        new Failure(error.body, { notice: notices.listForError().join(' ') }),
        budget,
      );
    } finally {
      slot.release();
    }
  }
}
