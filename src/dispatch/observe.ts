import { HttpException, StreamableFile } from '@nestjs/common';
import type { RouterObserver } from '../nest/patches.js';
import { dispatchOf } from './dispatch.js';

/** A crash stays one, though a filter or an adapter makes an `HttpException` of its text. */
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
    if (dispatch?.stage === 'pinned' && !dispatch.thrown) dispatch.stage = 'admitted';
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
