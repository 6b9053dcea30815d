import { getHeapStatistics } from 'node:v8';
import type { Cancellation } from '../common/cancellation.js';
import { within } from '../common/within.js';

/** One request takes no more than this of the room, so that lighter ones can always pass it. */
const MAX_SHARE = 0.75;

interface Waiting {
  readonly weight: number;
  start(): void;
}

/**
 * Lets large requests be parsed and served only while they fit in a quarter of the heap together.
 * One that waits holds just its bytes, which are outside the heap.
 */
export class ParseQueue {
  private readonly waiting = new Set<Waiting>();
  private used = 0;

  constructor(private readonly room = getHeapStatistics().heap_size_limit / 4) {}

  /** Gives the function that frees the room again; `undefined` at the timeout, or once cancelled. */
  async enter(
    estimate: number,
    timeoutMs: number,
    cancellation: Cancellation,
  ): Promise<(() => void) | undefined> {
    const weight = Math.ceil(Math.min(estimate, this.room * MAX_SHARE));
    let leave: (() => void) | undefined;
    let entry!: Waiting;
    const started = new Promise((resolve) => {
      entry = { weight, start: () => resolve((leave = this.take(weight))) };
    });
    if (!cancellation.reason) this.waiting.add(entry);
    this.advance();
    await within(timeoutMs, started, cancellation);
    this.waiting.delete(entry);
    return leave;
  }

  private take(weight: number): () => void {
    let held = weight;
    this.used += weight;
    return () => {
      this.used -= held;
      held = 0;
      this.advance();
    };
  }

  private advance(): void {
    for (const entry of this.waiting)
      if (this.used + entry.weight <= this.room && this.waiting.delete(entry)) entry.start();
  }
}
