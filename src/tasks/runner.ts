import { getHeapStatistics } from 'node:v8';
import type { Cancellation } from '../common/cancellation.js';
import { Failure, NOT_RUN } from '../common/failure.js';
import { within } from '../common/within.js';
import type { Server } from '../invocation/server.interface.js';
import { hashText } from '../store/keys.js';
import { RunningTask } from './running-task.js';
import type { TaskRecords } from './task-records.js';
import type { Ending, Task, TaskHolder } from './task.js';

/** How long the store gets to record the tasks that a shutdown cut off. */
const RECORD_MS = 2000;
const CLOSING = Failure.of(503, 'shutdown', `The server is shutting down. ${NOT_RUN} Try again.`);

/** A task keeps its request while it runs. `limits.maxTasks` is bound enough for lighter ones. */
const LIGHT_BYTES = 64 * 1024;
const HEAP_SHARES = { own: 1 / 8, all: 1 / 4 };
const NO_MEMORY = Failure.of(
  429,
  'too_many_tasks',
  `There is no memory for a task with so large a request. ${NOT_RUN} Send less, or try again when a task has ended.`,
);

interface Slot {
  readonly account: string;
  readonly weight: number;
  readonly freed: Promise<unknown>;
}

export interface TaskStart {
  readonly holder: TaskHolder;
  readonly tool: string;
  readonly runsForMs: number;
  /** About how many bytes of the heap its request takes. */
  readonly weight: number;
  readonly cancellation: Cancellation;
  readonly ending: Promise<Ending>;
}

/** Where callers have no credentials, an id gives access. So the store's channel gets only its hash. */
const tagOf = hashText;

function fits({ weight }: TaskStart, beside: Iterable<Slot>, share: number): boolean {
  if (weight <= LIGHT_BYTES) return true;
  const total = [...beside].reduce((sum, slot) => sum + slot.weight, weight);
  return total <= getHeapStatistics().heap_size_limit * share;
}

/** The background tasks that this process runs for one server. */
export class Runner {
  private readonly running = new Map<string, RunningTask>();
  /** One for each task, from before it is stored until after it has ended. */
  private readonly slots = new Set<Slot>();
  private unsubscribe: (() => unknown) | undefined;
  private isClosing = false;

  constructor(
    private readonly server: Pick<Server, 'settings' | 'store'>,
    private readonly records: TaskRecords,
  ) {}

  async listen(): Promise<void> {
    this.unsubscribe = await this.server.store.subscribe((message) => {
      const tag = /^\{"version":1,"task":"([\w-]+)"\}$/.exec(message)?.[1];
      if (tag) void this.running.get(tag)?.sync();
    });
  }

  find({ id }: Task): RunningTask | undefined {
    return this.running.get(tagOf(id));
  }

  /** Has the task's process read the store now. Its heartbeat does so anyway, if this is lost. */
  async wake(task: Task): Promise<void> {
    const message = JSON.stringify({ version: 1, task: tagOf(task.id) });
    await (this.find(task)?.sync() ?? this.server.store.publish(message).catch(() => {}));
  }

  /** Rejects with a `Failure` when a limit is reached. */
  async start(start: TaskStart): Promise<RunningTask> {
    const { maxTasks, maxTasksPerSubject } = this.server.settings.limits;
    const { account } = start.holder;
    const own = [...this.slots].filter((slot) => slot.account === account);
    if (this.isClosing) throw CLOSING;
    if (own.length >= maxTasksPerSubject) throw this.tooMany('maxTasksPerSubject');
    if (this.slots.size >= maxTasks) throw this.tooMany('maxTasks');
    if (!fits(start, own, HEAP_SHARES.own) || !fits(start, this.slots, HEAP_SHARES.all))
      throw NO_MEMORY;

    const started = this.store(start);
    const slot: Slot = {
      account,
      weight: start.weight,
      freed: started
        .then((one) => this.hold(one))
        .catch(() => {})
        .finally(() => this.slots.delete(slot)),
    };
    this.slots.add(slot);
    return started;
  }

  async close(graceMs: number): Promise<void> {
    this.isClosing = true;
    await this.settled(graceMs);
    for (const running of this.running.values()) running.shutDown();
    await this.settled(RECORD_MS);
    await this.unsubscribe?.();
  }

  private async store({ holder, tool, ...start }: TaskStart): Promise<RunningTask> {
    const { records } = this;
    if (
      (await records.countLeases(holder.account)) >= this.server.settings.limits.maxTasksPerSubject
    )
      throw this.tooMany('maxTasksPerSubject');
    const task = await records.create(holder, tool, start);
    if (!task) throw this.tooMany('maxTaskBytes');
    await records.renewLease(task, { updatedAt: task.updatedAt });
    return new RunningTask(task, records, start.cancellation, start.ending);
  }

  private async hold(running: RunningTask): Promise<void> {
    const tag = tagOf(running.task.id);
    this.running.set(tag, running);
    await running.done.finally(() => this.running.delete(tag));
  }

  private tooMany(limit: 'maxTasks' | 'maxTasksPerSubject' | 'maxTaskBytes'): Failure {
    const wait = limit === 'maxTaskBytes' ? 'older results have expired' : 'a task has ended';
    return Failure.of(
      429,
      'too_many_tasks',
      `There is no room for another task, by limits.${limit} (${this.server.settings.limits[limit]}). ${NOT_RUN} Try again when ${wait}.`,
    );
  }

  private settled(withinMs: number): Promise<unknown> {
    return within(withinMs, Promise.all([...this.slots].map(({ freed }) => freed)));
  }
}
