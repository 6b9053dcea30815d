// An error can come after a handler has saved its change: from an interceptor, a serializer or a
// timeout. The response does not show that, so the dispatch records how far the handler had got.

import { isObservable, Observable } from 'rxjs';
import type { RunHandler } from '../nest/around-handler.js';
import { findDispatch } from './dispatch.js';

/** For `wrapHandlers`. A request that is no call's runs as it is. */
export function trackHandlerProgress(
  run: RunHandler,
  request: unknown,
  response: unknown,
): RunHandler {
  const dispatch = findDispatch(request);
  if (!dispatch) return run;

  // Once an error has reached the filters, the record stays as it was at that moment.
  const onReturn = (): void => {
    if (!dispatch.thrown)
      dispatch.statusAtReturn ??= (response as { statusCode?: number }).statusCode ?? 200;
  };
  const onThrow = (): void => {
    if (!dispatch.thrown) dispatch.unfailedRuns--;
  };
  return async () => {
    dispatch.unfailedRuns++;
    try {
      const value = await run();
      if (isObservable(value)) return watchObservable(value, onReturn, onThrow);
      onReturn();
      return value;
    } catch (error) {
      onThrow();
      throw error;
    }
  };
}

/** A handler that returns an Observable does its work only when Nest subscribes to it. */
const watchObservable = (
  source: Observable<unknown>,
  onReturn: () => void,
  onThrow: () => void,
): Observable<unknown> =>
  new Observable((subscriber) =>
    source.subscribe({
      next(value) {
        onReturn();
        subscriber.next(value);
      },
      error(error: unknown) {
        onThrow();
        subscriber.error(error);
      },
      complete() {
        onReturn();
        subscriber.complete();
      },
    }),
  );
