export const TIMED_OUT = Symbol('timed out');

/** Node keeps the list of an unreferenced timer's duration, which halves the cost of the next. */
export const stopTimer = (timer: NodeJS.Timeout): void => clearTimeout(timer.unref());

/** Settles as `promise` does, or gives `TIMED_OUT` after `timeoutMs`. The work itself goes on. */
export function within<T>(timeoutMs: number, promise: Promise<T>): Promise<T | typeof TIMED_OUT> {
  return new Promise((resolve, reject) => {
    // Node keeps a list of timers for each duration, so a fraction would make one each time.
    const timer = setTimeout(resolve, Math.max(Math.ceil(timeoutMs), 1), TIMED_OUT);
    promise.then(
      (value) => (stopTimer(timer), resolve(value)),
      (error: unknown) => (stopTimer(timer), reject(error)),
    );
  });
}
