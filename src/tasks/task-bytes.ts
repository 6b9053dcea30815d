import type { Settings } from '../options/settings.js';
import type { SealedRecords } from '../store/sealed-records.js';
import type { Task, TaskHolder } from './task.js';

/** The fraction of `maxTaskBytes` that one caller may use. */
const CALLERS_SHARE = 1 / 8;

/**
 * Counts the stored bytes of tasks against `limits.maxTaskBytes`. It uses counters that reset every
 * `taskTtlMs`. A `SharedQuota` would have to list all stored results for each new task.
 */
export class TaskBytes {
  constructor(
    private readonly sealed: SealedRecords,
    private readonly limits: Settings['limits'],
  ) {}

  /** Counts the bytes if they fit in the caller's share and in the total. */
  async charge(holder: TaskHolder, bytes: number): Promise<boolean> {
    const counted: string[] = [];
    for (const [counter, limit] of this.limitsFor(holder)) {
      counted.push(counter);
      if ((await this.add(counter, bytes)) <= limit) continue;
      await Promise.all(counted.map((one) => this.add(one, -bytes)));
      return false;
    }
    return true;
  }

  /**
   * Counts the result of finished work, which is refused only if the caller already holds twice
   * their share. Bytes over the share are not added to the total, so they cannot lock others out.
   */
  async chargeFinished(holder: TaskHolder, bytes: number): Promise<boolean> {
    let amount = bytes;
    for (const [counter, limit] of this.limitsFor(holder)) {
      const before = (await this.add(counter, amount)) - amount;
      if (counter === holder.account && before >= 2 * limit) {
        await this.add(counter, -amount);
        return false;
      }
      // Only the part that fits under this limit goes on to the next counter.
      amount = Math.min(amount, Math.max(Math.floor(limit) - before, 0));
    }
    return true;
  }

  /** Marks a task's result as counted. Returns `false` if it already was, as for a retried write. */
  async markCounted({ id }: Task): Promise<boolean> {
    return (await this.sealed.add(`counted:${id}`, 1, this.limits.taskTtlMs)) === 1;
  }

  /** The counters to charge: the caller's, their address's if they have no subject, and the total. */
  private limitsFor({ account, group }: TaskHolder): [counter: string, limit: number][] {
    const total = this.limits.maxTaskBytes;
    const ofGroup: [string, number][] = group === undefined ? [] : [[group, total / 2]];
    return [[account, total * CALLERS_SHARE], ...ofGroup, ['all', total]];
  }

  private add(counter: string, bytes: number): Promise<number> {
    return this.sealed.add(`bytes:${counter}`, bytes, this.limits.taskTtlMs);
  }
}
