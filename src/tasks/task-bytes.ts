import type { Settings } from '../options/settings.js';
import type { SealedRecords } from '../store/sealed-records.js';
import type { Task, TaskHolder } from './task.js';

/** One caller may fill this part of `maxTaskBytes`. */
const CALLERS_SHARE = 1 / 8;

/**
 * Counts what tasks keep in the store against `limits.maxTaskBytes`. Results are too many to list
 * for each new task, as `SharedQuota` would, so these are counters that start anew each `taskTtlMs`.
 */
export class TaskBytes {
  constructor(
    private readonly sealed: SealedRecords,
    private readonly limits: Settings['limits'],
  ) {}

  /** Counts the bytes if they fit in the caller's share and in the total. */
  async charge(holder: TaskHolder, bytes: number): Promise<boolean> {
    const counted: string[] = [];
    for (const [whose, limit] of this.limitsFor(holder)) {
      counted.push(whose);
      if ((await this.add(whose, bytes)) <= limit) continue;
      await Promise.all(counted.map((one) => this.add(one, -bytes)));
      return false;
    }
    return true;
  }

  /**
   * For the result of work that is done, which is kept unless its caller has twice their share
   * already. What passes the share counts only against that caller, and so locks nobody else out.
   */
  async chargeFinished(holder: TaskHolder, bytes: number): Promise<boolean> {
    let amount = bytes;
    for (const [whose, limit] of this.limitsFor(holder)) {
      const before = (await this.add(whose, amount)) - amount;
      if (whose === holder.account && before >= 2 * limit) {
        await this.add(whose, -amount);
        return false;
      }
      amount = Math.min(amount, Math.max(Math.floor(limit) - before, 0));
    }
    return true;
  }

  /** Gives `true` once for each task, so that a write that is tried again is not counted again. */
  async isFirstCount({ id }: Task): Promise<boolean> {
    return (await this.sealed.add(`counted:${id}`, 1, this.limits.taskTtlMs)) === 1;
  }

  private limitsFor({ account, group }: TaskHolder): [whose: string, limit: number][] {
    const total = this.limits.maxTaskBytes;
    const ofGroup: [string, number][] = group === undefined ? [] : [[group, total / 2]];
    return [[account, total * CALLERS_SHARE], ...ofGroup, ['all', total]];
  }

  private add(whose: string, bytes: number): Promise<number> {
    return this.sealed.add(`bytes:${whose}`, bytes, this.limits.taskTtlMs);
  }
}
