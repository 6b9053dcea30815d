import type { ServerResponse } from 'node:http';
import { HttpException, StreamableFile } from '@nestjs/common';
import type { AbstractHttpAdapter } from '@nestjs/core';
import { wrapHandlers } from '../nest/around-handler.js';
import { END_OF_REQUEST, observeRouter, type RouterObserver } from '../nest/patches.js';
import { findDispatch } from './dispatch.js';
import { trackHandlerProgress } from './handler-progress.js';

/** Installs the hooks into Nest that fill in each `Dispatch`. */
export function observeDispatches(adapter: AbstractHttpAdapter): Promise<void> {
  wrapHandlers(trackHandlerProgress);
  return observeRouter(adapter, dispatchObserver);
}

/**
 * Remembers that the original error was unexpected, so that its message stays hidden even if a
 * filter or an adapter wraps it in an `HttpException`.
 */
export function observeError(request: unknown, error: unknown): void {
  const dispatch = findDispatch(request);
  // An HTTP client never learns of an error that comes after the whole answer.
  if (dispatch?.response?.writableEnded) return;
  if (dispatch && (!dispatch.thrown || dispatch.thrown.error instanceof HttpException))
    dispatch.thrown = { error };
}

/**
 * Records on the dispatch what an HTTP response cannot show: whether an error was deliberate or a
 * crash, and whether the handler returned `5` or `"5"`. Other requests pass straight through.
 *
 * A global interceptor would miss the errors of guards and middleware, and would put each of the
 * app's REST requests through RxJS.
 */
const dispatchObserver: RouterObserver = {
  error: observeError,

  status(response) {
    const dispatch = findDispatch(response);
    if (dispatch?.stage !== 'pinned' || dispatch.thrown) return;
    dispatch.stage = 'admitted';
    if (!dispatch.trial) return;
    dispatch.trial.isAdmitted = true;
    const { raw = response } = response as { raw?: unknown };
    (raw as ServerResponse).end();
    throw END_OF_REQUEST;
  },

  reply(response, value, reply) {
    const dispatch = findDispatch(response);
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
