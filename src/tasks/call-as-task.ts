import { isInputRequiredResult, ProtocolError } from '@modelcontextprotocol/server';
import { HttpException } from '@nestjs/common';
import { identityOf, ownerOf, type Caller } from '../authorization/caller.js';
import type { Tool } from '../catalog/catalog.interface.js';
import { jobOf } from '../catalog/jobs.js';
import { logError } from '../common/log-error.js';
import { checkNamed, entryNamed } from '../invocation/access.js';
import { NOT_RUN } from '../invocation/approval.js';
import { BACKGROUND_TIMEOUT_MS } from '../invocation/long-work.js';
import type { Server } from '../invocation/server.interface.js';
import type { Background, TaskHooks, TaskOffer } from '../invocation/task-hooks.interface.js';
import { Failure, UNKNOWN } from '../results/failure.js';
import { toCallToolResult } from '../results/tool-success.js';
import type { ToolAnswer } from './run-tool.interface.js';
import type { Runner } from './runner.js';
import type { RunningTask } from './running-task.js';
import type { TaskRecords } from './task-records.js';
import { failed, type Ending, type Task, type TaskHolder } from './task.js';

const UNAVAILABLE = Failure.of(
  503,
  'task_unavailable',
  `Tasks cannot be stored right now. ${NOT_RUN} Try again later.`,
);

const endingOf = (answer: Promise<ToolAnswer>): Promise<Ending> =>
  answer.then(
    (result) =>
      isInputRequiredResult(result)
        ? failed(`A task cannot ask with inputRequired(): its handler must use ask(). ${UNKNOWN}`)
        : { status: 'completed', result },
    (error: unknown) => {
      if (error instanceof ProtocolError) return failed(error.message, error.code, error.data);
      logError('A task failed', error);
      return failed(`Internal server error. ${UNKNOWN}`);
    },
  );

/** One call by a client that takes tasks. It becomes one if the tool that it reaches has `task`. */
export class CallAsTask implements TaskOffer {
  private answer!: Promise<ToolAnswer>;
  private isAnswered = false;
  private onTaken!: (task: Task) => void;
  private running: RunningTask | undefined;
  private refusal: Failure | undefined;
  private storeJob: (() => Promise<Task | undefined>) | undefined;

  constructor(
    private readonly server: Server,
    private readonly records: TaskRecords,
    private readonly runner: Runner,
  ) {}

  get isTaken(): boolean {
    return this.running !== undefined;
  }

  async run(
    call: (offer: TaskOffer) => Promise<ToolAnswer>,
  ): Promise<{ task: Task } | { answer: ToolAnswer }> {
    const taken = new Promise<Task>((resolve) => (this.onTaken = resolve));
    this.answer = call(this).finally(() => (this.isAnswered = true));
    const task = await Promise.race([taken, this.answer.then(() => this.storeJob?.())]);
    if (task) return { task };
    return { answer: this.refusal ? toCallToolResult(this.refusal) : await this.answer };
  }

  hooksFor(tool: Tool, caller: Caller): TaskHooks | undefined {
    if (!tool.options.task) return undefined;
    if (!jobOf(tool.options)) return { background: this.background(tool, caller) };
    return {
      onResult: ({ notices }, args) => {
        if (args) this.storeJob = () => this.follow(tool, caller, { arguments: args, notices });
      },
    };
  }

  /** The job has started. Where it cannot be a task, the caller gets its first result. */
  private async follow(tool: Tool, caller: Caller, job: Task['job']): Promise<Task | undefined> {
    const status = { tool: jobOf(tool.options)!.status };
    await checkNamed(this.server, caller.grant, status);
    if (!entryNamed(this.server, caller.grant, status)) return undefined;
    return this.records
      .create(this.holderOf(caller), tool.info.name, { job })
      .catch((error: unknown) => {
        logError('A task could not be stored', error);
        return undefined;
      });
  }

  private holderOf(caller: Caller): TaskHolder {
    return { owner: identityOf(caller, this.server.settings), account: ownerOf(caller) };
  }

  private background(tool: Tool, caller: Caller): Background {
    // Once, though an interceptor that retries comes by again.
    let begun: Promise<void> | undefined;
    return {
      beforeHandler: () => (begun ??= this.begin(tool, caller)),
      progress: (progress) => this.running?.progress(progress),
      ask: async (key, question) => {
        if (!this.running) throw new Error('A task can ask only once its handler has started.');
        return this.running.ask(key, question);
      },
    };
  }

  private async begin({ info, options }: Tool, caller: Caller): Promise<void> {
    const started = this.isAnswered
      ? undefined
      : await this.runner
          .start({
            holder: this.holderOf(caller),
            tool: info.name,
            runsForMs: options.timeoutMs ?? BACKGROUND_TIMEOUT_MS,
            weight: caller.weight ?? 0,
            cancellation: caller.cancellation,
            ending: endingOf(this.answer),
          })
          .catch((error: unknown) => (logError('A task could not be stored', error), UNAVAILABLE));
    if (started instanceof Failure) this.refusal = started;
    else if (started && !this.isAnswered) {
      this.running = started;
      return this.onTaken(started.task);
    }
    // As an `HttpException`, it unwinds the app's interceptors and is not logged as a crash.
    throw new HttpException('The task did not start.', this.refusal?.error.status ?? 503);
  }
}
