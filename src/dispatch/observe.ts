import type { ServerResponse } from 'node:http';
import { HttpException, StreamableFile } from '@nestjs/common';
import { END_OF_REQUEST, type RouterObserver } from '../nest/patches.js';
import { dispatchOf } from './dispatch.js';

/**
 * Remembers that the original error was unexpected, so that its message stays hidden even if a
 * filter or an adapter wraps it in an `HttpException`.
 */
export function observeError(request: unknown, error: unknown): void {
  const dispatch = dispatchOf(request);
  if (dispatch && (!dispatch.thrown || dispatch.thrown.error instanceof HttpException))
    dispatch.thrown = { error };
}

/**
 * A response does not tell a deliberate error from a crash, nor `5` from `"5"`. This records that
 * on the dispatch, and passes every other request straight on. A global interceptor would miss the
 * errors of guards and middleware, and would put each of the app's REST requests through RxJS.
 */
export const dispatchObserver: RouterObserver = {
  error: observeError,

  status(response) {
    const dispatch = dispatchOf(response);
    if (dispatch?.stage !== 'pinned' || dispatch.thrown) return;
    dispatch.stage = 'admitted';
    if (!dispatch.trial) return;
    dispatch.trial.isAdmitted = true;
    const { raw = response } = response as { raw?: unknown };
    (raw as ServerResponse).end();
    throw END_OF_REQUEST;
  },

  reply(response, value, reply) {
    const dispatch = dispatchOf(response);
    if (!dispatch || dispatch.thrown) return reply(value);

    const send = (final: unknown): unknown => {
      dispatch.replied = { value: final };
      if (final instanceof StreamableFile) {
        dispatch.streamError = final.getStream().errored ?? undefined;
        final.getStream().once('error', (error) => (dispatch.streamError = error));
      }
      return reply(final);
    };
    const replaced = dispatch.handler.beforeReply?.(value, dispatch);
    return replaced ? replaced.then((final) => void send(final)) : send(value);
  },
};
