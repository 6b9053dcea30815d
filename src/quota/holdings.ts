import type { Settings } from '../options/settings.js';
import { getProcessMemory } from './process-memory.js';
import type { Account, Charge, Shortage } from './quota.js';

/** Results up to this size are covered by the request's own charge, and are not charged again. */
export const SMALL_RESULT_BYTES = 64 * 1024;

/**
 * The memory charges of one authorized request. They are released together, once everyone who
 * called `retain()` has let go.
 */
export class Holdings {
  /** The total bytes of the results of the request's calls. */
  resultBytes = 0;
  private readonly charges: Charge[] = [];
  private results: Charge | undefined;
  private holders = 0;
  private isReleased = false;

  /** `maxResultBytes` limits a batch, whose results are sent in one response. */
  constructor(
    readonly account: Account,
    private readonly maxResultBytes = Infinity,
  ) {}

  add(charge: Charge): Charge {
    if (this.isReleased) charge.release();
    else this.charges.push(charge);
    return charge;
  }

  /**
   * Keeps the charges until the returned function is called. A task uses it to outlive its request.
   */
  retain(): () => void {
    let isHeld = true;
    this.holders++;
    return () => {
      if (isHeld && --this.holders === 0) this.release();
      isHeld = false;
    };
  }

  /** Charges more bytes of a result, or returns the limit that they would exceed. */
  chargeResultBytes(bytes: number): Shortage | 'batch' | undefined {
    const wanted = this.resultBytes + bytes;
    if (wanted > this.maxResultBytes) return 'batch';
    if (wanted > SMALL_RESULT_BYTES) {
      this.results ??= this.add(getProcessMemory().buffers.open(this.account));
      const shortage = this.results.resize(wanted);
      if (shortage) return shortage;
    }
    this.resultBytes = wanted;
    return undefined;
  }

  /** Releases the bytes of a result that was dropped, or is now charged as part of the response. */
  releaseResultBytes(bytes: number): void {
    this.resultBytes = Math.max(this.resultBytes - bytes, 0);
    this.results?.resize(this.resultBytes);
  }

  private release(): void {
    this.isReleased = true;
    for (const charge of this.charges) charge.release();
  }
}

/** The results of a batch may together be as large as the largest single result. */
export const maxBatchBytes = ({ maxResultBytes, maxBinaryBytes }: Settings['limits']): number =>
  Math.max(maxResultBytes, maxBinaryBytes);
