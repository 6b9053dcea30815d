import type { Settings } from '../options/settings.js';
import { getProcessMemory } from './process-memory.js';
import type { Account, Charge, Shortage } from './quota.js';

/** Up to this, a request's results are part of what any request is charged. */
export const SMALL_RESULT_BYTES = 64 * 1024;

/** All that one admitted request makes the server hold. It is freed when its last holder lets go. */
export class Holdings {
  /** The bytes that its calls' results have together. */
  resultBytes = 0;
  private readonly charges: Charge[] = [];
  private results: Charge | undefined;
  private holders = 0;
  private isReleased = false;

  /** `maxResultBytes` is for a batch, whose results are sent as one answer. */
  constructor(
    readonly account: Account,
    private readonly maxResultBytes = Infinity,
  ) {}

  add(charge: Charge): Charge {
    if (this.isReleased) charge.release();
    else this.charges.push(charge);
    return charge;
  }

  /** Keeps everything charged until the function that it gives is called, as a task must. */
  retain(): () => void {
    let isHeld = true;
    this.holders++;
    return () => {
      if (isHeld && --this.holders === 0) this.release();
      isHeld = false;
    };
  }

  /** Charges more bytes of a result, or says which limit they would pass. */
  takeResultBytes(bytes: number): Shortage | 'batch' | undefined {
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

  /** For a result that is dropped, or has become part of the answer. */
  giveBackResultBytes(bytes: number): void {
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
