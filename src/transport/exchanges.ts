import type { IncomingMessage, ServerResponse } from 'node:http';
import { Socket } from 'node:net';
import { abortError, Cancellation } from '../common/cancellation.js';
import type { Exchange } from '../platforms/endpoint.interface.js';
import { FLUSH_MS, InFlightRequests } from './in-flight-requests.js';

// A separate function, so that the listener's closure keeps no exchange in memory.
function notifyOnClose(socket: Socket, waiting: ReadonlySet<() => void>): void {
  socket.once('close', () => waiting.forEach((onClose) => onClose()));
}

/**
 * Turns off the idle timeout of an event stream, which may be silent for a long time. Middleware
 * that answers 408 on a timeout would throw, as the headers are already sent, and end the process.
 */
export function disableIdleTimeout({ rawResponse }: Exchange): void {
  if (rawResponse.listenerCount('timeout') > 0) rawResponse.setTimeout(0);
}

/** Tracks the open exchanges (an HTTP request with its response) of one endpoint. */
export class Exchanges extends InFlightRequests<Exchange> {
  /** For each connection, the close handlers of pipelined responses that wait for their turn. */
  private readonly queued = new WeakMap<Socket, Set<() => void>>();

  open(raw: IncomingMessage, rawResponse: ServerResponse): Exchange {
    const cancellation = new Cancellation();
    const exchange: Exchange = {
      raw,
      rawResponse,
      headers: { ...raw.headers },
      cancellation,
      body: undefined,
      isEndless: raw.method === 'GET',
      unadmitted: undefined,
      onEnd: undefined,
      hasEnded: false,
    };
    const onEnd = (): void => {
      this.delete(exchange);
      exchange.hasEnded = true;
      exchange.unadmitted?.release();
      exchange.onEnd?.();
    };
    const onClose = (): void => {
      onEnd();
      if (!rawResponse.writableEnded) cancellation.cancel(abortError('The client disconnected.'));
    };
    this.add(exchange);
    // The mock responses of serverless hosts emit `finish` but never `close`.
    rawResponse.on('finish', onEnd);
    rawResponse.on('close', onClose);
    // The client may have disconnected while middleware was running.
    if (raw.socket.destroyed) onClose();
    else if (rawResponse.socket === null && raw.socket instanceof Socket)
      this.watchQueued(raw.socket, rawResponse, onClose);
    return exchange;
  }

  /** Node emits no `close` on a pipelined response that is still queued, so watch its socket. */
  private watchQueued(socket: Socket, response: ServerResponse, onClose: () => void): void {
    const waiting = this.queued.get(socket) ?? new Set();
    if (!this.queued.has(socket)) {
      this.queued.set(socket, waiting);
      notifyOnClose(socket, waiting);
    }
    waiting.add(onClose);
    response.once('finish', () => waiting.delete(onClose));
  }

  /** Waits for running calls, ends the streams with `endStreams`, and closes whatever is left. */
  async close(shutdownMs: number, endStreams: () => Promise<void>): Promise<void> {
    // Node's server would otherwise wait for these connections to time out.
    for (const { rawResponse, raw } of this.items) {
      const { socket } = raw;
      if (raw.httpVersionMajor === 1) rawResponse.once('finish', () => socket.end?.());
    }
    await this.drain(shutdownMs);
    await endStreams();
    await this.waitUntilEmpty(FLUSH_MS);
    for (const { rawResponse } of this.items) rawResponse.destroy();
  }
}
