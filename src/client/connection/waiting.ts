import { TIMED_OUT, within } from '../../common/within.js';

/** Whether `work` resolves or rejects within `ms`. */
export const settlesWithin = async (work: Promise<unknown>, ms: number): Promise<boolean> =>
  (await within(ms, Promise.allSettled([work]))) !== TIMED_OUT;

/** The outcome of `work`, or the reason of `signal` if that comes first. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort);
    void work.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}
