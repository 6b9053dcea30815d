import type { IncomingHttpHeaders } from 'node:http';
import type { Readable } from 'node:stream';
import { Failure, NOT_RUN } from '../common/failure.js';
import { essenceOf } from '../common/media-type.js';
import type { Settings } from '../options/settings.js';
import type { Envelope, Exchange } from '../platforms/endpoint.interface.js';
import { getProcessMemory } from '../quota/process-memory.js';
import { idleLimitMs, receiveBody } from '../quota/receive-body.js';
import { EnvelopeReader, tooLarge } from './envelope-reader.js';

export const NOT_JSON = Failure.refusal(
  415,
  'The Content-Type must be application/json, with no Content-Encoding.',
);

export const DROPPED = Failure.refusal(
  503,
  `The server's memory for requests that are not yet admitted is full, and this one had waited longest. ${NOT_RUN} Try again.`,
  { headers: { 'retry-after': '1' } },
);
const BROKEN = Failure.refusal(400, 'The request broke off.');
const STALLED = Failure.refusal(408, `The request's body came too slowly. ${NOT_RUN}`);
const NO_BYTES = Buffer.alloc(0);
/** Nobody knows yet who sent a request, so all have this account, which has no share of its own. */
const UNKNOWN_SENDER = { id: '' };

function refuseByHeaders(
  headers: IncomingHttpHeaders,
  limits: Settings['limits'],
): Failure | undefined {
  const type = headers['content-type'] ?? '';
  const isJson = type === 'application/json' || essenceOf(type) === 'application/json';
  if (!isJson || (headers['content-encoding'] ?? 'identity') !== 'identity') return NOT_JSON;
  return Number(headers['content-length']) > limits.maxBodyBytes ? tooLarge(limits) : undefined;
}

/**
 * Reads a POST body, and charges it to the pool of requests that are not yet admitted. It resolves
 * at the first breach of a limit, and lets the rest drain away.
 */
export function readEnvelope(
  exchange: Exchange,
  stream: Readable & { body?: unknown },
  limits: Settings['limits'],
): Promise<Envelope> {
  return new Promise((resolve) => {
    const refusal = exchange.hasEnded ? BROKEN : refuseByHeaders(exchange.headers, limits);
    if (refusal) return resolve(refusal);

    const reader = new EnvelopeReader(limits);
    if (stream.readableEnded) {
      // A parser that was installed before Nest, as by some serverless hosts, has the body.
      reader.push(
        Buffer.isBuffer(stream.body) ? stream.body : Buffer.from(JSON.stringify(stream.body) ?? ''),
      );
      return resolve(reader.finish());
    }

    let envelope: Envelope | undefined;
    const drop = (reason: Failure): void => {
      reader.drop(reason);
      charge.release();
      // A body that is complete still waits for the app's middleware, or for the authorizer.
      if (envelope && !(envelope instanceof Failure)) envelope.bytes = NO_BYTES;
      resolve(reason);
    };
    const charge = getProcessMemory().unadmitted.open(UNKNOWN_SENDER, () => drop(DROPPED));
    exchange.unadmitted = charge;

    const take = (chunk: Buffer): void => {
      const breach = reader.push(chunk);
      if (breach) drop(breach);
      else charge.force(reader.length);
    };
    void receiveBody(stream, idleLimitMs(limits), take).then((outcome) => {
      if (outcome === 'ended') return resolve((envelope = reader.finish()));
      if (outcome === 'stalled') exchange.rawResponse.shouldKeepAlive = false;
      drop(outcome === 'stalled' ? STALLED : BROKEN);
    });
  });
}
