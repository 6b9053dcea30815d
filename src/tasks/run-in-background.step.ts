import type { ElicitRequestFormParams, ElicitResult } from '@modelcontextprotocol/server';
import { HttpException } from '@nestjs/common';
import type { Tool } from '../catalog/catalog.interface.js';
import { Cancellation } from '../common/cancellation.js';
import { Failure, NOT_RUN } from '../common/failure.js';
import { logError } from '../common/log-error.js';
import { getJobOptions } from '../interfaces/job.interface.js';
import type { NextStep, Step, ToolCall } from '../invocation/call.js';
import { Question, type ClientStandIn, type Progress } from '../invocation/conversation.js';
import type { CallOutcome } from '../invocation/invoke.js';
import { OUTCOME_UNKNOWN } from '../results/call-failures.js';
import { jsonPayloadOfBytes } from '../results/payload.js';
import { toCallToolResult, type ToolSuccess } from '../results/tool-success.js';
import type { TaskRunner } from './runner.js';
import { refuseWithoutExtension } from './missing-extension.js';
import type { LazyEnding, RunningTask } from './running-task.js';
import {
  createFailedEnding,
  getTaskHolder,
  TASKS_EXTENSION,
  toTaskAnswer,
  type TaskEnding,
  type Task,
} from './task.js';

const BACKGROUND_TIMEOUT_MS = 60 * 60_000;
const UNAVAILABLE = Failure.of(
  503,
  'task_unavailable',
  `Tasks cannot be stored right now. ${NOT_RUN} Try again later.`,
);

/**
 * The step for `task: true`. When the handler starts, it answers with a task while the handler runs
 * on.
 */
export class RunInBackground implements Step {
  readonly needsConversation = true;

  constructor(private readonly runner: TaskRunner) {}

  appliesTo({ options }: Tool): boolean {
    return Boolean(options.task) && !getJobOptions(options);
  }

  async run(call: ToolCall, next: NextStep): Promise<ToolSuccess> {
    const { entry, conversation } = call;
    if (conversation?.supports(TASKS_EXTENSION))
      return new BackgroundCall(this.runner, call).run(next);
    if (entry.options.task !== 'required') return next(call);
    throw refuseWithoutExtension(
      `The tool ${entry.info.name} runs only as a task, and this client does not declare the extension ${TASKS_EXTENSION}. ${NOT_RUN}`,
    );
  }
}

/**
 * A call that becomes a task when its handler starts. If a guard, a pipe or a question stops it
 * before that, the caller gets that outcome and no task is created.
 */
class BackgroundCall implements ClientStandIn {
  /** Cancelling the request cancels this too, but only until the task has started. */
  private readonly cancellation = new Cancellation();
  private readonly timeoutMs: number;
  private running: RunningTask | undefined;
  /** Why the task could not start. The caller gets it in place of the route's answer. */
  private startFailure: Failure | undefined;
  /** A call can time out or be cancelled while its task is being stored. Its handler must not run then. */
  private hasCallEnded = false;

  constructor(
    private readonly runner: TaskRunner,
    private readonly call: ToolCall,
  ) {
    this.timeoutMs = call.entry.options.timeoutMs ?? BACKGROUND_TIMEOUT_MS;
  }

  /** Resolves with the task once it has started. If none starts, it settles as the call does. */
  run(next: NextStep): Promise<ToolSuccess> {
    const { call, cancellation, timeoutMs } = this;
    call.caller.cancellation.onCancel((reason) => {
      if (!this.running) cancellation.cancel(reason);
    });
    // The handler's progress and questions now go to the task, and not to the open request.
    call.conversation!.handOverTo(this);

    return new Promise((resolve, reject) => {
      // Create only one task, even if an interceptor retries the handler.
      let started: Promise<void> | undefined;
      const beforeHandler = (): Promise<void> =>
        (started ??= this.startTask(outcome).then((task) => resolve(toTaskAnswer(task))));
      const caller = { ...call.caller, cancellation };
      const outcome: Promise<ToolSuccess> = next({ ...call, caller, timeoutMs, beforeHandler });
      outcome
        .finally(() => (this.hasCallEnded = true))
        .then(
          (result) => (this.startFailure ? reject(this.startFailure) : resolve(result)),
          (stop: unknown) => reject(this.startFailure ?? stop),
        );
    });
  }

  progress(progress: Progress): void {
    this.running?.progress(progress);
  }

  async ask(key: string, question: ElicitRequestFormParams): Promise<ElicitResult> {
    if (!this.running) throw new Error('A task can ask only once its handler has started.');
    return this.running.ask(key, question);
  }

  private async startTask(outcome: Promise<ToolSuccess>): Promise<Task> {
    const { call, cancellation, timeoutMs } = this;
    try {
      const start = (): Promise<RunningTask> =>
        this.runner.start({
          holder: getTaskHolder(call),
          tool: call.entry.info.name,
          runsForMs: timeoutMs,
          holdings: call.caller.holdings,
          agent: call.caller.grant.agent,
          cancellation,
          ending: outcome.then(toLazyEnding, toLazyEnding),
        });
      // Start in the boot context. Otherwise the task's timers would keep the request's
      // AsyncLocalStorage stores, and with them the whole response, in memory.
      const running = !this.hasCallEnded && (await call.server.dispatcher.inBootContext(start));
      if (running && !this.hasCallEnded) return (this.running = running).task;
    } catch (error) {
      if (!(error instanceof Failure)) logError('A task could not be stored', error);
      this.startFailure = error instanceof Failure ? error : UNAVAILABLE;
    }
    // As an `HttpException`, it unwinds the app's interceptors and is not logged as a crash.
    throw new HttpException('The task did not start.', this.startFailure?.status ?? 503);
  }
}

/**
 * Defers building the ending. Until then it keeps only the JSON's bytes, which are off the heap.
 */
function toLazyEnding(outcome: CallOutcome<'tool'>): LazyEnding {
  const bytes = outcome instanceof Error ? undefined : outcome.json?.bytes;
  if (!bytes) return endingFromValue(toEnding(outcome));
  return endingFromBytes(bytes, {
    ...(outcome as ToolSuccess),
    json: undefined,
    source: undefined,
  });
}

// Separate functions, because a closure inside `toLazyEnding` would keep `outcome` in memory.
const endingFromValue =
  (ending: TaskEnding): LazyEnding =>
  () =>
    ending;
const endingFromBytes =
  (bytes: Buffer, rest: ToolSuccess): LazyEnding =>
  () =>
    toEnding({ ...rest, json: jsonPayloadOfBytes(bytes) });

function toEnding(outcome: CallOutcome<'tool'>): TaskEnding {
  if (outcome instanceof Question)
    return createFailedEnding(
      `A task cannot ask with inputRequired(): its handler must use ask(). ${OUTCOME_UNKNOWN}`,
    );
  if (outcome instanceof Failure && outcome.refusal)
    return createFailedEnding(outcome.message, outcome.refusal.code, outcome.refusal.data);
  return { status: 'completed', result: toCallToolResult(outcome) };
}
