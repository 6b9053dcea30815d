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
    // Rounded, since Node keeps one list of timers for each distinct duration.
    const timer = setTimeout(resolve, Math.max(Math.ceil(timeoutMs), 1), TIMED_OUT);
    cancellation?.onCancel(() => (stopTimer(timer), resolve(TIMED_OUT)));
    promise.then(
      (value) => (stopTimer(timer), resolve(value)),
      (error: unknown) => (stopTimer(timer), reject(error)),
    );
  });
}
