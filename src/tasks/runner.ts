import { disconnectionMessage, type Agent } from '../authorization/agent.interface.js';
import type { Cancellation } from '../common/cancellation.js';
import { Failure, NOT_RUN } from '../common/failure.js';
import { within } from '../common/within.js';
import type { Server } from '../invocation/server.interface.js';
import type { Holdings } from '../quota/holdings.js';
import { Quota } from '../quota/quota.js';
import { hashText } from '../store/keys.js';
import { RunningTask, type LazyEnding } from './running-task.js';
import type { TaskRecords } from './task-records.js';
import type { Task, TaskHolder } from './task.js';

/** How long a shutdown waits for the store to record the tasks that it cancelled. */
const STORE_ENDINGS_MS = 2000;
const CLOSING = Failure.of(503, 'shutdown', `The server is shutting down. ${NOT_RUN} Try again.`);

export interface TaskStart {
  readonly holder: TaskHolder;
  readonly tool: string;
  /** The longest that the handler may run. */
  readonly runsForMs: number;
  /**
   * The caller's memory charges for the request and its result, kept until the result is stored.
   */
  readonly holdings: Holdings;
  readonly cancellation: Cancellation;
  /** The task is cancelled when the user disconnects this agent. */
  readonly agent: Agent | undefined;
  /** Resolves when the call has ended, whether it succeeded or not. */
  readonly ending: Promise<LazyEnding>;
}

/** On a server without credentials, a task's id grants access to it, so publish only its hash. */
const hashTaskId = hashText;

/** The background tasks that this process runs for one server. */
export class TaskRunner {
  /** By the hash of the task's id. */
  private readonly running = new Map<string, RunningTask>();
  /** One promise for each task, pending from before the task is stored until it has ended. */
  private readonly lifetimes = new Set<Promise<unknown>>();
  private readonly quota: Quota;
  private unsubscribe: (() => unknown) | undefined;
  private isClosing = false;

  constructor(
    private readonly server: Pick<Server, 'settings' | 'store'>,
    private readonly records: TaskRecords,
  ) {
    const { maxTasks, maxTasksPerSubject } = server.settings.limits;
    this.quota = new Quota({ total: maxTasks, share: maxTasksPerSubject });
  }

  /**
   * Listens to the other replicas. They announce a task that was answered or cancelled (see `wake`),
   * and an agent that was disconnected. Either way, the affected tasks read the store again.
   */
  async listen(): Promise<void> {
    this.unsubscribe = await this.server.store.subscribe((message) => {
      const idHash = /^\{"version":1,"task":"([\w-]+)"\}$/.exec(message)?.[1];
      if (idHash) return void this.running.get(idHash)?.sync();
      if (!message.startsWith('{"version":1,"agent":')) return;
      for (const running of this.running.values())
        if (running.agent && message === disconnectionMessage(running.agent.id))
          void running.sync();
    });
  }

  find({ id }: Task): RunningTask | undefined {
    return this.running.get(hashTaskId(id));
  }

  /** Tells the replica that runs a task to read the store now, and not at its next heartbeat. */
  async wake(task: Task): Promise<void> {
    const message = JSON.stringify({ version: 1, task: hashTaskId(task.id) });
    await (this.find(task)?.sync() ?? this.server.store.publish(message).catch(() => {}));
  }

  /** Rejects with a `Failure` when a limit is reached. */
  async start(start: TaskStart): Promise<RunningTask> {
    if (this.isClosing) throw CLOSING;
    const charge = this.quota.charge(start.holdings.account, 1);
    if (typeof charge === 'string')
      throw this.refuseOverLimit(charge === 'share' ? 'maxTasksPerSubject' : 'maxTasks');

    const releaseHoldings = start.holdings.retain();
    const started = this.createRunningTask(start);
    const lifetime = started
      .then((running) => this.trackUntilDone(running))
      .catch(() => {})
      .finally(() => {
        charge.release();
        releaseHoldings();
        this.lifetimes.delete(lifetime);
      });
    this.lifetimes.add(lifetime);
    return started;
  }

  /** Lets tasks finish for `graceMs`, and then cancels the rest. */
  async close(graceMs: number): Promise<void> {
    this.isClosing = true;
    await this.waitForTasks(graceMs);
    for (const running of this.running.values()) running.shutDown();
    await this.waitForTasks(STORE_ENDINGS_MS);
    await this.unsubscribe?.();
  }

  private async createRunningTask({ holder, tool, ...start }: TaskStart): Promise<RunningTask> {
    const { records } = this;
    const task = await records.create(holder, tool, start);
    if (typeof task === 'string') throw this.refuseOverLimit(task);
    await records.renewLease(task, { updatedAt: task.updatedAt });
    return new RunningTask(
      task,
      records,
      start.cancellation,
      start.holdings,
      start.agent,
      start.ending,
    );
  }

  private async trackUntilDone(running: RunningTask): Promise<void> {
    const idHash = hashTaskId(running.task.id);
    this.running.set(idHash, running);
    await running.done.finally(() => this.running.delete(idHash));
  }

  private refuseOverLimit(limit: 'maxTasks' | 'maxTasksPerSubject' | 'maxTaskBytes'): Failure {
    const wait = limit === 'maxTaskBytes' ? 'older results have expired' : 'a task has ended';
    return Failure.of(
      429,
      'too_many_tasks',
      `There is no room for another task, by limits.${limit} (${this.server.settings.limits[limit]}). ${NOT_RUN} Try again when ${wait}.`,
    );
  }

  private waitForTasks(withinMs: number): Promise<unknown> {
    return within(withinMs, Promise.all(this.lifetimes));
  }
}
