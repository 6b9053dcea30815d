import type { IncomingMessage, ServerResponse } from 'node:http';
import { Socket } from 'node:net';
import { abortError, Cancellation } from '../common/cancellation.js';
import type { Exchange } from '../platforms/endpoint.interface.js';
import { FLUSH_MS, InFlightRequests } from './in-flight-requests.js';

// A function of its own, so that the listener keeps no exchange alive.
function closeAllWith(socket: Socket, waiting: ReadonlySet<() => void>): void {
  socket.once('close', () => waiting.forEach((onClose) => onClose()));
}

/**
 * For an event stream, which may be silent for long. Middleware that answers 408 from
 * `response.setTimeout()` would throw once the headers are sent, and so end the process.
 */
export function liftIdleTimeout({ rawResponse }: Exchange): void {
  if (rawResponse.listenerCount('timeout') > 0) rawResponse.setTimeout(0);
}

/** The open HTTP exchanges of one endpoint. */
export class Exchanges extends InFlightRequests<Exchange> {
  /** For each connection, how to end the exchanges whose responses wait behind another. */
  private readonly queued = new WeakMap<Socket, Set<() => void>>();

  open(raw: IncomingMessage, rawResponse: ServerResponse): Exchange {
    const cancellation = new Cancellation();
    const exchange: Exchange = {
      raw,
      rawResponse,
      headers: { ...raw.headers },
      cancellation,
      envelope: undefined,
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
    // Serverless stand-ins for a response finish without closing.
    rawResponse.on('finish', onEnd);
    rawResponse.on('close', onClose);
    // The client may have left while middleware was at work.
    if (raw.socket.destroyed) onClose();
    else if (rawResponse.socket === null && raw.socket instanceof Socket)
      this.watchQueued(raw.socket, rawResponse, onClose);
    return exchange;
  }

  /** A response that waits for its turn on a connection is not told when that closes. */
  private watchQueued(socket: Socket, response: ServerResponse, onClose: () => void): void {
    const waiting = this.queued.get(socket) ?? new Set();
    if (!this.queued.has(socket)) {
      this.queued.set(socket, waiting);
      closeAllWith(socket, waiting);
    }
    waiting.add(onClose);
    response.once('finish', () => waiting.delete(onClose));
  }

  /** Drains the calls, has `endStreams` end the streams, and then hangs up on whatever is left. */
  async close(shutdownMs: number, endStreams: () => Promise<void>): Promise<void> {
    // Node's server would otherwise wait for these connections to time out.
    for (const { rawResponse, raw } of this.items) {
      const { socket } = raw;
      if (raw.httpVersionMajor === 1) rawResponse.once('finish', () => socket.end?.());
    }
    await this.drain(shutdownMs);
    await endStreams();
    await this.settled(FLUSH_MS);
    for (const { rawResponse } of this.items) rawResponse.destroy();
  }
}
