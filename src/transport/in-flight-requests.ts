import { ShutdownError, type Cancellation } from '../common/cancellation.js';
import { within } from '../common/within.js';

/** How long a shutdown waits for the last responses to be written, after cancelling the calls. */
export const FLUSH_MS = 1000;

/** A request in flight. An endless one is an event stream, which a shutdown does not wait for. */
interface InFlight {
  readonly cancellation: Cancellation;
  readonly isEndless: boolean;
}

const isCall = ({ isEndless }: InFlight): boolean => !isEndless;

/** The requests in flight on a transport, so that a shutdown can wait for them. */
export class InFlightRequests<T extends InFlight> {
  // Not a Set, which would keep every past item in memory until a full garbage collection.
  private readonly current: T[] = [];
  private onChange: (() => void) | undefined;

  get items(): T[] {
    return [...this.current];
  }

  add(item: T): void {
    this.current.push(item);
  }

  delete(item: T): void {
    const index = this.current.lastIndexOf(item);
    if (index < 0) return;
    this.current[index] = this.current.at(-1)!;
    this.current.pop();
    this.onChange?.();
  }

  /** Lets calls finish until the deadline, then cancels what is left. */
  async drain(shutdownMs: number): Promise<void> {
    await this.waitUntilEmpty(shutdownMs, isCall);
    for (const { cancellation } of this.items) cancellation.cancel(new ShutdownError());
    await this.waitUntilEmpty(FLUSH_MS, isCall);
  }

  /** Resolves when no item passes the test any more, or at the deadline. */
  async waitUntilEmpty(deadlineMs: number, test: (item: T) => boolean = () => true): Promise<void> {
    const noneLeft = new Promise<void>((resolve) => {
      this.onChange = () => (this.current.some(test) ? undefined : resolve());
      this.onChange();
    });
    await within(deadlineMs, noneLeft);
  }
}
