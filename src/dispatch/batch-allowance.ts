import type { Settings } from '../options/settings.js';

/** The bytes that the results of one batch may have together, since they are sent as one answer. */
export class BatchAllowance {
  private left: number;

  constructor(limits: Settings['limits']) {
    this.left = BatchAllowance.sizeFor(limits);
  }

  /** As much as the largest single result. */
  static sizeFor({ maxResultBytes, maxBinaryBytes }: Settings['limits']): number {
    return Math.max(maxResultBytes, maxBinaryBytes);
  }

  take(bytes: number): boolean {
    if (bytes > this.left) return false;
    this.left -= bytes;
    return true;
  }

  /** For a result that is dropped, so that the others can still finish. */
  giveBack(bytes: number): void {
    this.left += bytes;
  }
}
