import { setTimeout as sleep } from 'node:timers/promises';
import type { ElicitRequestFormParams, ElicitResult } from '@modelcontextprotocol/server';
import { HttpException } from '@nestjs/common';
import type { Agent } from '../authorization/agent.interface.js';
import { abortError, ShutdownError, type Cancellation } from '../common/cancellation.js';
import { logError } from '../common/log-error.js';
import type { Progress } from '../invocation/conversation.js';
import type { Holdings } from '../quota/holdings.js';
import { getProcessMemory } from '../quota/process-memory.js';
import { OUTCOME_UNKNOWN } from '../results/call-failures.js';
import { HEARTBEAT_MS, type TaskRecords } from './task-records.js';
import {
  CANCELLED,
  createFailedEnding,
  type TaskEnding,
  type Task,
  type TaskActivity,
} from './task.js';

const PROGRESS_EVERY_MS = 250;
const MAX_MESSAGE_LENGTH = 1000;
const STORE_RETRY = { times: 300, everyMs: 1000 };
/** The heap that each byte of a result takes while it is parsed, serialised and sealed. */
const HEAP_PER_RESULT_BYTE = 16;
const STORING_WAIT_MS = 60_000;

/** Builds a task's ending on demand, since it takes many times the memory of the result's bytes. */
export type LazyEnding = () => TaskEnding;

const SHUT_DOWN = createFailedEnding(
  `The server shut down, and limits.shutdownMs had passed. ${OUTCOME_UNKNOWN}`,
);

/** Unwinds a handler that waits for an answer. As an `HttpException`, it is not logged as a crash. */
const createEndedError = (): HttpException => new HttpException('The task has ended.', 499);

interface OpenQuestion {
  readonly question: ElicitRequestFormParams;
  resolve(answer: ElicitResult): void;
  reject(reason: Error): void;
}

/**
 * A background task, in the process that runs it. It writes the handler's progress and questions to
 * the store, and reads answers and cancellations from it.
 */
export class RunningTask {
  /** Resolves once the ending is stored, or we have given up storing it. */
  readonly done: Promise<void>;
  /** The answer to every question asked so far, by key. It is pending while the question is open. */
  private readonly answers = new Map<string, Promise<ElicitResult>>();
  private readonly openQuestions = new Map<string, OpenQuestion>();
  private readonly heartbeat = setInterval(() => void this.sync(), HEARTBEAT_MS).unref();
  private updatedAt = Date.now();
  private statusMessage: string | undefined;
  private progressTimer: NodeJS.Timeout | undefined;
  private lastSync: Promise<void> = Promise.resolve();
  private nextSync: Promise<void> | undefined;
  private hasEnded = false;
  private isShuttingDown = false;

  constructor(
    readonly task: Task,
    private readonly records: TaskRecords,
    private readonly cancellation: Cancellation,
    private readonly holdings: Holdings,
    readonly agent: Agent | undefined,
    ending: Promise<LazyEnding>,
  ) {
    this.done = ending.then((handlerEnding) => this.finish(handlerEnding));
  }

  get activity(): TaskActivity {
    const questions = Object.fromEntries(
      [...this.openQuestions].map(([key, one]) => [key, one.question]),
    );
    return { updatedAt: this.updatedAt, statusMessage: this.statusMessage, questions };
  }

  progress({ progress, total, message }: Progress): void {
    const count = total === undefined ? `${progress}` : `${progress} of ${total}`;
    this.statusMessage = String(message ?? count).slice(0, MAX_MESSAGE_LENGTH);
    this.updatedAt = Date.now();
    this.progressTimer ??= setTimeout(() => void this.sync(), PROGRESS_EVERY_MS).unref();
  }

  /**
   * Asks the user. Asking again with the same key returns the same answer, as in an ordinary call.
   */
  ask(key: string, question: ElicitRequestFormParams): Promise<ElicitResult> {
    if (this.hasEnded) return Promise.reject(createEndedError());
    const answer =
      this.answers.get(key) ??
      new Promise((resolve, reject) => this.openQuestions.set(key, { question, resolve, reject }));
    this.answers.set(key, answer);
    this.updatedAt = Date.now();
    void this.sync();
    return answer;
  }

  /**
   * Reads answers and cancellations from the store, and renews the lease. It never rejects. Syncs run
   * one at a time, and all the calls that come during one sync share the next.
   */
  sync(): Promise<void> {
    if (this.nextSync) return this.nextSync;
    this.nextSync = this.lastSync.then(async () => {
      clearTimeout(this.progressTimer);
      this.nextSync = this.progressTimer = undefined;
      // Ignore a failure of the store: the next heartbeat tries again.
      if (!this.hasEnded) await this.syncWithStore().catch(() => {});
    });
    this.lastSync = this.nextSync;
    return this.nextSync;
  }

  shutDown(): void {
    this.isShuttingDown = true;
    this.cancellation.cancel(new ShutdownError());
  }

  private async syncWithStore(): Promise<void> {
    const { records, task } = this;
    if (this.agent && !(await this.agent.isConnected())) await records.end(task, CANCELLED);
    if ((await records.read(task))?.ending)
      return this.cancellation.cancel(abortError('The task was cancelled.'));
    for (const [key, waiting] of this.openQuestions) {
      const answer = await records.readAnswer(task, key);
      if (!answer) continue;
      this.openQuestions.delete(key);
      this.updatedAt = Date.now();
      waiting.resolve(answer);
    }
    await Promise.all([records.renewLease(task, this.activity), records.clearMissingLease(task)]);
  }

  /** Waits for memory first, so that many tasks that end together do not fill the heap. */
  private async storeEnding(ending: LazyEnding): Promise<void> {
    const { account, resultBytes } = this.holdings;
    const weight = Math.max(resultBytes * HEAP_PER_RESULT_BYTE, 1);
    const charge = await getProcessMemory().storing.waitFor(account, weight, STORING_WAIT_MS);
    if (typeof charge === 'string') throw new Error('Too many results wait to be stored.');
    try {
      await this.records.end(this.task, ending());
    } finally {
      charge.release();
    }
  }

  /** Stops the heartbeat and stores the ending, with retries while the store is down. */
  private async finish(handlerEnding: LazyEnding): Promise<void> {
    const ending = this.isShuttingDown ? () => SHUT_DOWN : handlerEnding;
    this.hasEnded = true;
    clearInterval(this.heartbeat);
    for (const waiting of this.openQuestions.values()) waiting.reject(createEndedError());
    this.openQuestions.clear();
    await this.lastSync;
    for (let attempt = 1; ; attempt++) {
      try {
        await this.storeEnding(ending);
        return await this.records.release(this.task);
      } catch (error) {
        if (attempt === STORE_RETRY.times || this.isShuttingDown)
          return logError('The end of a task could not be stored', error);
        await sleep(STORE_RETRY.everyMs, undefined, { ref: false });
      }
    }
  }
}
