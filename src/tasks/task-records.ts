import { setTimeout as sleep } from 'node:timers/promises';
import type { ElicitResult } from '@modelcontextprotocol/server';
import type { McpRecords } from '../interfaces/store.interface.js';
import type { Settings } from '../options/settings.js';
import { SharedQuota, type SharedCharge } from '../quota/shared-quota.js';
import { OUTCOME_UNKNOWN } from '../results/call-failures.js';
import { hashText, sign, type Secret } from '../store/keys.js';
import { SealedRecords } from '../store/sealed-records.js';
import { TaskBytes } from './task-bytes.js';
import {
  createTaskId,
  createFailedEnding,
  type TaskEnding,
  type Task,
  type TaskActivity,
  type TaskHolder,
} from './task.js';

// During a rolling deploy, replicas of two releases read each other's tasks.
const FORMAT_VERSION = 1;

/**
 * A lease is a short-lived record that shows that some process still runs a task. That process
 * renews it this often. When the process dies, the lease expires and the task counts as lost.
 */
export const HEARTBEAT_MS = 5000;
const LEASE_MS = 3 * HEARTBEAT_MS;
/** The bytes charged for a task before it has a result. */
const TASK_BYTES = 1024;

/** How long to wait for another replica that is already saving a task's ending. */
const OTHER_WRITER = { checks: 20, everyMs: 50, ttlMs: 10_000 };

/**
 * The stored state of tasks, shared by replicas. Methods may reject with `StoreUnavailableError`.
 */
export class TaskRecords {
  private readonly sealed: SealedRecords;
  private readonly limits: Settings['limits'];
  private readonly bytes: TaskBytes;
  /** The background tasks that each caller has running, on all replicas together. */
  private readonly running: SharedQuota;
  private readonly secret: Secret;

  constructor(records: McpRecords, { id, confirmation, limits }: Settings) {
    this.sealed = new SealedRecords(records, confirmation.secret, `tasks:${FORMAT_VERSION}:${id}`);
    this.limits = limits;
    this.bytes = new TaskBytes(this.sealed, limits);
    this.running = new SharedQuota(records, `tasks:${id}`, {
      total: Infinity,
      share: limits.maxTasksPerSubject,
    });
    this.secret = confirmation.secret;
  }

  /** Stores a new task, or returns the name of the limit that it would exceed. */
  async create(
    holder: TaskHolder,
    tool: string,
    { runsForMs = 0, job }: { runsForMs?: number; job?: Task['job'] },
  ): Promise<Task | 'maxTasksPerSubject' | 'maxTaskBytes'> {
    const now = Date.now();
    const expiresAt = now + runsForMs + this.limits.taskTtlMs;
    const task = {
      id: createTaskId(tool),
      ...holder,
      createdAt: now,
      updatedAt: now,
      expiresAt,
      job,
    };
    if (!job && (await this.running.charge(this.toRunningCharge(task), LEASE_MS)))
      return 'maxTasksPerSubject';
    if (await this.bytes.charge(holder, TASK_BYTES + JSON.stringify(job ?? '').length))
      return this.write(task);
    await this.running.release(this.toRunningCharge(task));
    return 'maxTaskBytes';
  }

  read({ owner, id }: Pick<Task, 'owner' | 'id'>): Promise<Task | undefined> {
    return this.sealed.get(`tasks:${owner}`, id);
  }

  /** Stores the task's ending, unless it already has one. Returns the task as it ended. */
  async end(task: Task, ending: TaskEnding): Promise<Task> {
    // Another replica may already be saving an ending. We take over only if it stops before it is done.
    const hasOtherWriter = (await this.sealed.add(`ending:${task.id}`, 1, OTHER_WRITER.ttlMs)) > 1;
    for (let check = 0; ; check++) {
      const stored = await this.read(task);
      if (stored?.ending) return stored;
      if (!hasOtherWriter || check === OTHER_WRITER.checks) break;
      await sleep(OTHER_WRITER.everyMs);
    }
    const now = Date.now();
    const ended = { ...task, ending, updatedAt: now, expiresAt: now + this.limits.taskTtlMs };
    const record = Buffer.from(JSON.stringify(ended));
    if (record.length <= TASK_BYTES || (await this.chargeEnding(task, record.length)))
      return this.write(ended, record);
    // A queued job's result need not be stored: each poll can read it from the app again.
    if (task.job) return ended;
    const message = `The task has ended, but its result was dropped: your stored results are far over your share of limits.maxTaskBytes (${this.limits.maxTaskBytes}). ${OUTCOME_UNKNOWN}`;
    return this.write({ ...ended, ending: createFailedEnding(message) });
  }

  async renewLease(task: Task, activity: TaskActivity): Promise<void> {
    await Promise.all([
      this.sealed.set(`leases:${task.account}`, task.id, activity, LEASE_MS),
      this.running.renew(this.toRunningCharge(task), LEASE_MS),
    ]);
  }

  readLease({ account, id }: Task): Promise<TaskActivity | undefined> {
    return this.sealed.get(`leases:${account}`, id);
  }

  /**
   * Decides whether a task with no lease has lost its process. A store outage also expires leases,
   * so the first call only records the time, and the process gets one heartbeat to renew its lease.
   */
  async isLost(task: Task): Promise<boolean> {
    const missingSince = await this.sealed.get<number>('missed', task.id);
    if (missingSince !== undefined) return Date.now() - missingSince > HEARTBEAT_MS * 1.2;
    await this.sealed.set('missed', task.id, Date.now(), task.expiresAt - Date.now());
    return false;
  }

  /**
   * Clears the time that `isLost` recorded. The task's process calls it to show that it is alive.
   */
  async clearMissingLease({ id }: Task): Promise<void> {
    await this.sealed.take('missed', id);
  }

  putAnswer({ id, expiresAt }: Task, key: string, answer: ElicitResult): Promise<void> {
    return this.sealed.set(`answers:${id}`, key, answer, expiresAt - Date.now());
  }

  readAnswer({ id }: Task, key: string): Promise<ElicitResult | undefined> {
    return this.sealed.get(`answers:${id}`, key);
  }

  /** Removes the lease, the answers and the quota charge of a task that has ended. */
  async release(task: Task): Promise<void> {
    const { account, id } = task;
    await Promise.all([
      this.running.release(this.toRunningCharge(task)),
      this.sealed.take(`leases:${account}`, id),
      this.sealed.clear(`answers:${id}`),
    ]);
  }

  private async write(task: Task, record = Buffer.from(JSON.stringify(task))): Promise<Task> {
    await this.sealed.setBytes(`tasks:${task.owner}`, task.id, record, task.expiresAt - Date.now());
    return task;
  }

  /**
   * Charges the ending's bytes, and returns whether it may be stored. Only the first attempt is
   * charged. A background task tries again because its write failed, so it may store. A job tries
   * again on each poll, probably because there was no room, so it may not.
   */
  private async chargeEnding(task: Task, bytes: number): Promise<boolean> {
    if (!(await this.bytes.markCounted(task))) return !task.job;
    return task.job ? this.bytes.charge(task, bytes) : this.bytes.chargeFinished(task, bytes);
  }

  private toRunningCharge({ createdAt, account, id }: Task): SharedCharge {
    return { since: createdAt, account: sign(this.secret, account), id: hashText(id), amount: 1 };
  }
}
