import type { Cancellation } from './cancellation.js';

export const TIMED_OUT = Symbol('timed out');

/** Unreferences the timer first: Node then reuses its internal list, which makes the next one cheaper. */
export const stopTimer = (timer: NodeJS.Timeout): void => clearTimeout(timer.unref());

/**
 * The library's one deadline. Settles as `promise` does, or gives `TIMED_OUT` after `timeoutMs` or
 * as soon as `cancellation` fires. The work itself goes on.
 */
export function within<T>(
  timeoutMs: number,
  promise: Promise<T>,
  cancellation?: Cancellation,
): Promise<T | typeof TIMED_OUT> {
  return new Promise((resolve, reject) => {
    const stop = (): void => {
      stopTimer(timer);
      cancellation?.offCancel(giveUp);
    };
    const giveUp = (): void => {
      stop();
      resolve(TIMED_OUT);
    };
    // After a busy moment, timers run before waiting input is read. An answer that has arrived wins.
    const giveUpAfterInput = (): unknown => setImmediate(giveUp);
    // Rounded, since Node keeps one list of timers for each distinct duration.
    const timer = setTimeout(giveUpAfterInput, Math.max(Math.ceil(timeoutMs), 1));
    cancellation?.onCancel(giveUp);
    promise.then(
      (value) => (stop(), resolve(value)),
      (error: unknown) => (stop(), reject(error)),
    );
  });
}
