import type { RequestId, Transport } from '@modelcontextprotocol/client';
import { isRecord } from '../../common/objects.js';
import type { Sdk } from '../connection/sdk.js';
import { settlesWithin } from '../connection/waiting.js';
import { getMaxMessageBytes, ReplyBacklog } from '../limits.js';
import type { McpHttpServerOptions } from '../options.interface.js';
import { credentialedFetch } from './credentialed-fetch.js';
import { limitResponse } from './limit-response.js';
import type { Link } from './link.interface.js';

const END_SESSION_MS = 2_000;
/**
 * Bounds for a server's `retry` delay. Node fires a timer at once if its delay overflows 32 bits.
 */
const RECONNECT_MS = { least: 250, most: 2 ** 31 - 1 };

/** The requests that await an answer, by id. */
type Unanswered = Map<
  unknown,
  { resolve(): void; reject(error: Error): void; exchange: AbortController }
>;

function scheduleReconnection(reconnect: () => void, delayMs: number): () => void {
  const timer = setTimeout(
    reconnect,
    Math.min(Math.max(delayMs, RECONNECT_MS.least), RECONNECT_MS.most),
  );
  return () => clearTimeout(timer);
}

/** This is how `fetch` reports a fault of the network. */
const isNetworkError = (error: unknown): boolean =>
  isRecord(error) && error.name === 'TypeError' && error.cause !== undefined;

/**
 * Ties each request to its HTTP exchange. Without this, the SDK waits for its timeout when a stream
 * ends with no answer, and in the 2025 era leaves a cancelled request's exchange open.
 */
function watchRequests(
  sdk: Sdk,
  transport: Transport,
  unanswered: Unanswered,
  replies: ReplyBacklog,
): void {
  const send = transport.send.bind(transport);
  const lost = (message: string, cause?: unknown): Error =>
    new sdk.SdkError(sdk.SdkErrorCode.ConnectionClosed, message, undefined, { cause });

  // The SDK keeps this handler, and calls it before its own.
  transport.onmessage = (message) => {
    if (!('method' in message)) unanswered.get(message.id)?.resolve();
  };

  transport.send = async (message, options) => {
    if (!('method' in message)) return replies.add(message, () => send(message, options));
    if (message.method === 'notifications/cancelled') {
      const request = unanswered.get(message.params?.requestId);
      request?.exchange.abort();
      request?.resolve();
    }
    if (!sdk.isJSONRPCRequest(message) || options?.onRequestStreamEnd)
      return send(message, options);

    const id: RequestId = message.id;
    const exchange = new AbortController();
    try {
      // Keep `send` pending until the answer arrives, so that rejecting it fails the request.
      await new Promise<void>((resolve, reject) => {
        unanswered.set(id, { resolve, reject, exchange });
        options?.requestSignal?.addEventListener('abort', () => resolve());
        send(message, {
          ...options,
          requestSignal: options?.requestSignal ?? exchange.signal,
          onRequestStreamEnd: () => reject(lost('the response ended with no answer')),
        }).catch((error) => reject(isNetworkError(error) ? lost('network error', error) : error));
      });
    } finally {
      unanswered.delete(id);
    }
  };
}

export function httpLink(sdk: Sdk, options: McpHttpServerOptions): Link {
  const maxBytes = getMaxMessageBytes(options);
  const unanswered: Unanswered = new Map();
  const send = credentialedFetch(options);
  let ending: string | undefined;

  function end(reason: string): void {
    ending ??= reason;
    void transport.close();
  }

  /**
   * Handles an oversized response. For a POST, only its request fails. A GET stream ends the
   * connection, because it may serve any call and the server would send the same event again.
   */
  function refuse(error: Error, sent: unknown): void {
    const isMessage = typeof sent === 'string' && sent.startsWith('{');
    const request = isMessage && unanswered.get((JSON.parse(sent) as { id?: unknown }).id);
    if (!request) return end(error.message);
    request.reject(error);
    request.exchange.abort();
  }

  const transport = new sdk.StreamableHTTPClientTransport(new URL(options.url), {
    authProvider: options.authProvider,
    fetch: async (url, init) =>
      limitResponse(await send(url, init), maxBytes, (error) => refuse(error, init?.body)),
    reconnectionScheduler: scheduleReconnection,
  });
  watchRequests(sdk, transport, unanswered, new ReplyBacklog(maxBytes, end));

  return {
    transport,
    get endReason() {
      return ending;
    },
    isSessionLost(error) {
      if (transport.sessionId === undefined || !(error instanceof sdk.SdkHttpError)) return false;
      // The protocol says 404, but the SDK's examples, and all that copied them, answer 400.
      const isAboutSession = /session|not initialized/i.test(error.message);
      return error.status === 404 || (error.status === 400 && isAboutSession);
    },
    // A 400 without a session suggests a server of another protocol era, or one that needs
    // sessions.
    isReplaced: (error) =>
      transport.sessionId === undefined &&
      error instanceof sdk.SdkHttpError &&
      error.status === 400,
    async close() {
      await settlesWithin(transport.terminateSession(), END_SESSION_MS);
      await transport.close();
    },
  };
}
