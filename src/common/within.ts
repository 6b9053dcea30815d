import type { Cancellation } from './cancellation.js';

export const TIMED_OUT = Symbol('timed out');

/** Clears a timer. Calling `unref()` first makes Node reuse its timer list, which is faster. */
export const stopTimer = (timer: NodeJS.Timeout): void => clearTimeout(timer.unref());

/**
 * Waits for `promise`, but resolves with `TIMED_OUT` after `timeoutMs`, or as soon as
 * `cancellation` fires. It does not stop the work behind the promise.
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
    // After a busy period, timers fire before I/O is read. Let an answer that has already arrived
    // win.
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
