import { setImmediate } from 'node:timers/promises';
import type { Caller } from '../authorization/caller.js';
import type { Grant } from '../authorization/grant.js';
import type { Tool } from '../catalog/catalog.interface.js';
import { abortError, Cancellation } from '../common/cancellation.js';
import { Failure } from '../common/failure.js';
import { logError } from '../common/log-error.js';
import { isDeeper } from '../common/objects.js';
import { within } from '../common/within.js';
import type { Selection } from '../results/selection.interface.js';
import type { ToolSuccess } from '../results/tool-success.js';
import { admit } from './admit.js';
import { createCall, type Arguments, type ToolCall } from './call.js';
import { Question, type Conversations } from './conversation.js';
import { invoke, runSteps, type CallOutcome, type CallRequest } from './invoke.js';
import { readRetryAfterMs } from './retry-after.js';
import type { Server } from './server.interface.js';

export type JobWork = (job: WholeJob) => Promise<ToolSuccess>;

export interface InnerCallOptions {
  /** The user has approved this call as part of the job. */
  readonly isApproved?: boolean;
  /** Sees the authorizer's decision for this call, and may refuse the call. */
  readonly check?: (grant: Grant) => Promise<Failure | undefined>;
}

/** Clients often give up at the same moment as `timeoutMs`, and the job's answer must reach them first. */
const SHARE_OF_TIMEOUT = 0.9;
const MAX_WAITS_PER_CALL = 5;
const ASKED =
  'The tool stopped to ask the user a question, which cannot be answered here. Call it on its own.';

/** An inner call was not made, because the job was cancelled or had no time left. */
export class JobEnded extends Failure {
  constructor(status: number, code: string, message: string) {
    super({ error: { status, message, code } });
  }
}

/**
 * A request that the server answers by making several calls itself, such as for all pages of a list.
 * Each inner call is an ordinary call of its tool: it is authorized, counted and guarded on its own.
 */
export class WholeJob {
  /** Fires when the request is cancelled or the job has ended, and stops the calls that are open. */
  readonly cancellation = new Cancellation();
  /** How long the whole job may take. */
  timeLimitMs: number;
  private readonly started = performance.now();
  private hasUsedAdmission = false;

  private constructor(
    readonly server: Server,
    readonly caller: Caller,
    readonly conversations: Conversations,
  ) {
    const { settings, catalog } = server;
    const own = caller.named.map(({ tool }) => catalog.tools.get(tool!)?.options.timeoutMs ?? 0);
    this.timeLimitMs = Math.ceil(SHARE_OF_TIMEOUT * Math.max(settings.limits.timeoutMs, ...own));
    caller.cancellation.onCancel((reason) => this.cancellation.cancel(reason));
  }

  /** Like `invoke`, it never rejects. */
  static async run(
    server: Server,
    caller: Caller,
    conversations: Conversations,
    work: JobWork,
  ): Promise<CallOutcome<'tool'>> {
    const job = new WholeJob(server, caller, conversations);
    try {
      return await work(job);
    } catch (error) {
      if (error instanceof Failure || error instanceof Question) return error;
      logError(`A job on the MCP server "${server.settings.id}" failed`, error);
      return new Failure({ error: { status: 500, message: 'Internal server error' } });
    } finally {
      job.cancellation.cancel(abortError('The job has ended.'));
    }
  }

  get remainingMs(): number {
    return this.started + this.timeLimitMs - performance.now();
  }

  /** Calls a tool for the job's own use: its result is not shortened, and it cannot ask the user. */
  async call(
    name: string,
    args: Arguments,
    { isApproved, check }: InnerCallOptions = {},
  ): Promise<ToolSuccess> {
    const outcome = await this.invoke(
      {
        kind: 'tool',
        name,
        args,
        skip: isApproved ? ['presentation', 'approval'] : ['presentation'],
        converse: (entry) => this.conversations.forInnerCall(entry, args),
      },
      check,
    );
    if (outcome instanceof Question) throw Failure.of(428, 'cannot_ask', ASKED);
    if (outcome instanceof Failure) throw outcome;
    return outcome;
  }

  /** Makes one inner call. After a 429 it waits for `Retry-After` and tries again, if time allows. */
  async invoke(
    request: CallRequest<'tool'>,
    check?: InnerCallOptions['check'],
  ): Promise<CallOutcome<'tool'>> {
    for (let waits = 0; ; waits++) {
      const outcome = await this.invokeOnce(request, check);
      if (!(outcome instanceof Failure)) return outcome;
      const waitMs = this.mayRepeat(request.name, outcome) ? readRetryAfterMs(outcome) : undefined;
      if (waitMs === undefined || waitMs >= this.remainingMs || waits === MAX_WAITS_PER_CALL)
        return toToolError(outcome);
      await within(waitMs, new Promise(() => {}), this.cancellation);
    }
  }

  /** A call of the tool that the request names, for checking or showing it. Nothing is run. */
  describeCall(tool: Tool, args: Arguments, selection?: Selection): ToolCall {
    return createCall(this.server, this.caller, tool, { args, selection });
  }

  /** Selects from and shortens what `work` gives, as if the tool had answered the call with it. */
  present(call: ToolCall, work: () => Promise<ToolSuccess>): Promise<ToolSuccess> {
    const steps = this.server.steps.get(call.entry)!.filter(({ role }) => role === 'presentation');
    return runSteps([...steps, { appliesTo: () => true, run: work }], call);
  }

  private async invokeOnce(
    request: CallRequest<'tool'>,
    check: InnerCallOptions['check'],
  ): Promise<CallOutcome<'tool'>> {
    const { server, cancellation } = this;
    const { maxDepth } = server.settings.limits;
    if (isDeeper(request.args, maxDepth))
      return Failure.invalidArguments([`They nest deeper than limits.maxDepth (${maxDepth}).`]);
    // A route that never waits for I/O would otherwise keep the event loop for the whole job.
    await setImmediate();
    const admitted = this.findReasonToStop() ?? (await this.admitInnerCall(request.name));
    if (admitted instanceof Failure) return admitted;
    const caller = { ...admitted, cancellation, holdings: this.caller.holdings };
    return (
      (await check?.(caller.grant)) ??
      this.findReasonToStop() ??
      invoke(server, caller, { ...request, maxTimeMs: Math.ceil(this.remainingMs) })
    );
  }

  private findReasonToStop(): Failure | undefined {
    if (this.cancellation.reason)
      return new JobEnded(499, 'cancelled', 'The request was cancelled before the next call.');
    if (this.remainingMs > 0) return undefined;
    const message = `The job's time (${this.timeLimitMs} ms) ran out before the next call.`;
    return new JobEnded(504, 'timeout', message);
  }

  /** The request's own admission covers one call of the tool that it names. Any other needs its own. */
  private async admitInnerCall(tool: string): Promise<Caller | Failure> {
    if (this.hasUsedAdmission || !this.caller.named.some((named) => named.tool === tool))
      return admit(this.server, this.caller, [[{ tool }]]);
    this.hasUsedAdmission = true;
    return this.caller;
  }

  /** A handler that answers 429 may have done part of its work, so a write is repeated only if it never got there. */
  private mayRepeat(name: string, failure: Failure): boolean {
    if (failure.status !== 429) return false;
    if (failure.refusal || failure.isBeforeHandler) return true;
    const { readOnlyHint, idempotentHint } = this.server.catalog.tools.get(name)!.info;
    return readOnlyHint || idempotentHint;
  }
}

/** The request itself was admitted, so the refusal of an inner call is an error in its result. */
function toToolError(failure: Failure): Failure {
  if (!failure.refusal) return failure;
  const retryAfter = failure.refusal.headers?.['retry-after'];
  const headers = retryAfter ? { 'retry-after': retryAfter } : undefined;
  return new Failure({ error: { ...failure.error, headers } });
}
