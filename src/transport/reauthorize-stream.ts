import type { Sender } from '../authorization/caller.js';
import { makeInert } from '../authorization/guard-view.js';
import type { Outbox } from '../common/outbox.js';
import type { Server } from '../invocation/server.interface.js';

const REAUTHORIZE_EVERY_MS = 60_000;

/**
 * A stream of notifications can outlast the credentials that opened it. This asks the authorizer
 * about its request again every minute, and ends the stream when that request would be refused.
 */
export function endWhenUnauthorized(
  server: Server,
  { request, response, transport }: Sender,
  stream: Outbox,
): void {
  const reauthorize = async (): Promise<void> => {
    const sender = {
      // A new object, because an authorizer may remember its verdict on a request, as the login does.
      request: Object.create(request) as Sender['request'],
      // The headers have been sent, so a guard that sets one on the real response would throw.
      response: makeInert(response as object),
      transport,
    };
    const decision = await server.authorize(sender, {});
    // A 503 says nothing about the credentials, and an outage should not end every stream.
    if (typeof decision === 'number' && decision !== 503) stream.finish();
  };
  const timer = setInterval(() => void reauthorize(), REAUTHORIZE_EVERY_MS).unref();
  stream.onFinish(() => clearInterval(timer));
}
