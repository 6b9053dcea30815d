import { setTimeout as sleep } from 'node:timers/promises';
import type { ElicitResult } from '@modelcontextprotocol/server';
import type { McpRecords } from '../interfaces/store.interface.js';
import type { Settings } from '../options/settings.js';
import { SealedRecords } from '../store/sealed-records.js';
import {
  createTaskId,
  type Ending,
  type Task,
  type TaskActivity,
  type TaskHolder,
} from './task.js';

// During a rolling deploy, replicas of two releases read each other's tasks.
const FORMAT_VERSION = 1;

/** How often a process renews the lease that shows that it still runs a task. */
export const HEARTBEAT_MS = 5000;
const LEASE_MS = 3 * HEARTBEAT_MS;
/** What a task counts for before it has a result. */
const TASK_BYTES = 1024;
/** One caller may fill this part of `maxTaskBytes`. */
const CALLERS_SHARE = 1 / 8;
const RIVAL = { checks: 20, everyMs: 50, ttlMs: 10_000 };

/** What replicas share of their tasks. Each method may reject with `StoreUnavailableError`. */
export class TaskRecords {
  private readonly sealed: SealedRecords;
  private readonly limits: Settings['limits'];

  constructor(records: McpRecords, { id, confirmation, limits }: Settings) {
    this.sealed = new SealedRecords(records, confirmation.secret, `tasks:${FORMAT_VERSION}:${id}`);
    this.limits = limits;
  }

  /** `undefined` when the tasks that are kept fill `maxTaskBytes`. */
  async create(
    { owner, account }: TaskHolder,
    tool: string,
    { runsForMs = 0, job }: { runsForMs?: number; job?: Task['job'] },
  ): Promise<Task | undefined> {
    const { maxTaskBytes, taskTtlMs } = this.limits;
    const bytes = TASK_BYTES + JSON.stringify(job ?? '').length;
    if ((await this.countBytes(account, bytes)) > maxTaskBytes * CALLERS_SHARE) return undefined;
    if ((await this.countBytes('all', bytes)) > maxTaskBytes) return undefined;
    const now = Date.now();
    const times = { createdAt: now, updatedAt: now, expiresAt: now + runsForMs + taskTtlMs };
    return this.write({ id: createTaskId(tool), owner, account, ...times, job });
  }

  read({ owner, id }: Pick<Task, 'owner' | 'id'>): Promise<Task | undefined> {
    return this.sealed.get(`tasks:${owner}`, id);
  }

  /** The first ending holds. Gives the task with it. */
  async end(task: Task, ending: Ending): Promise<Task> {
    // A rival is writing its own ending, unless it has died at that.
    const hasRival = (await this.sealed.add(`ending:${task.id}`, 1, RIVAL.ttlMs)) > 1;
    for (let check = 0; ; check++) {
      const stored = await this.read(task);
      if (stored?.ending) return stored;
      if (!hasRival || check === RIVAL.checks) break;
      await sleep(RIVAL.everyMs);
    }
    const bytes = Buffer.byteLength(JSON.stringify(ending));
    await Promise.all([this.countBytes(task.account, bytes), this.countBytes('all', bytes)]);
    const now = Date.now();
    return this.write({ ...task, ending, updatedAt: now, expiresAt: now + this.limits.taskTtlMs });
  }

  renewLease({ account, id }: Task, activity: TaskActivity): Promise<void> {
    return this.sealed.set(`leases:${account}`, id, activity, LEASE_MS);
  }

  readLease({ account, id }: Task): Promise<TaskActivity | undefined> {
    return this.sealed.get(`leases:${account}`, id);
  }

  countLeases(account: string): Promise<number> {
    return this.sealed.count(`leases:${account}`);
  }

  /**
   * For a task with no lease: whether its process has died. An outage of the store takes every
   * lease, so the process first gets a heartbeat's time to renew it.
   */
  async isLost(task: Task): Promise<boolean> {
    const missedAt = await this.sealed.get<number>('missed', task.id);
    if (missedAt !== undefined) return Date.now() - missedAt > HEARTBEAT_MS * 1.2;
    await this.sealed.set('missed', task.id, Date.now(), task.expiresAt - Date.now());
    return false;
  }

  /** Says that a task's process is alive, whatever a poll has seen. */
  async forgetMiss({ id }: Task): Promise<void> {
    await this.sealed.take('missed', id);
  }

  putAnswer({ id, expiresAt }: Task, key: string, answer: ElicitResult): Promise<void> {
    return this.sealed.set(`answers:${id}`, key, answer, expiresAt - Date.now());
  }

  readAnswer({ id }: Task, key: string): Promise<ElicitResult | undefined> {
    return this.sealed.get(`answers:${id}`, key);
  }

  /** Removes what only a running task needs. */
  async release({ account, id }: Task): Promise<void> {
    await Promise.all([
      this.sealed.take(`leases:${account}`, id),
      this.sealed.clear(`answers:${id}`),
    ]);
  }

  private async write(task: Task): Promise<Task> {
    await this.sealed.set(`tasks:${task.owner}`, task.id, task, task.expiresAt - Date.now());
    return task;
  }

  private countBytes(whose: string, bytes: number): Promise<number> {
    return this.sealed.add(`bytes:${whose}`, bytes, this.limits.taskTtlMs);
  }
}
