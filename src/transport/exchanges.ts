import type { IncomingMessage, ServerResponse } from 'node:http';
import { abortError, Cancellation } from '../common/cancellation.js';
import type { Exchange } from '../platforms/endpoint.interface.js';
import { Activity, FLUSH_MS } from './activity.js';

/** The open HTTP exchanges of one endpoint. */
export class Exchanges extends Activity<Exchange> {
  open(raw: IncomingMessage, rawResponse: ServerResponse): Exchange {
    const cancellation = new Cancellation();
    const [headers, isEndless] = [{ ...raw.headers }, raw.method === 'GET'];
    const exchange = { raw, rawResponse, headers, cancellation, envelope: undefined, isEndless };
    this.add(exchange);
    // Serverless stand-ins for a response finish without closing.
    rawResponse.on('finish', () => this.delete(exchange));
    rawResponse.on('close', () => {
      this.delete(exchange);
      if (!rawResponse.writableEnded) cancellation.cancel(abortError('The client disconnected.'));
    });
    return exchange;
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
