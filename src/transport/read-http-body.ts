import type { IncomingHttpHeaders } from 'node:http';
import type { Readable } from 'node:stream';
import { Failure, NOT_RUN } from '../common/failure.js';
import { stripMediaParameters } from '../common/media-type.js';
import type { Settings } from '../options/settings.js';
import type { ReceivedBody, Exchange } from '../platforms/endpoint.interface.js';
import { getProcessMemory } from '../quota/process-memory.js';
import { idleLimitMs, receiveBody } from '../quota/receive-body.js';
import { JsonBodyReader, refuseTooLarge } from './json-body-reader.js';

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
/** The one account that all requests are charged to until they are authorized. */
const UNKNOWN_SENDER = { id: '' };

function refuseByHeaders(
  headers: IncomingHttpHeaders,
  limits: Settings['limits'],
): Failure | undefined {
  const type = headers['content-type'] ?? '';
  const isJson = type === 'application/json' || stripMediaParameters(type) === 'application/json';
  if (!isJson || (headers['content-encoding'] ?? 'identity') !== 'identity') return NOT_JSON;
  return Number(headers['content-length']) > limits.maxBodyBytes
    ? refuseTooLarge(limits)
    : undefined;
}

/**
 * Reads a POST body, and charges it to the quota for requests that are not yet authorized. It
 * resolves with a refusal as soon as a limit is exceeded, and discards the rest of the body.
 */
export function readHttpBody(
  exchange: Exchange,
  stream: Readable & { body?: unknown },
  limits: Settings['limits'],
): Promise<ReceivedBody> {
  return new Promise((resolve) => {
    const refusal = exchange.hasEnded ? BROKEN : refuseByHeaders(exchange.headers, limits);
    if (refusal) return resolve(refusal);

    const reader = new JsonBodyReader(limits);
    if (stream.readableEnded) {
      // A body parser that runs before Nest, as on some serverless hosts, has read the stream.
      reader.push(
        Buffer.isBuffer(stream.body) ? stream.body : Buffer.from(JSON.stringify(stream.body) ?? ''),
      );
      return resolve(reader.finish());
    }

    let body: ReceivedBody | undefined;
    const drop = (reason: Failure): void => {
      reader.drop(reason);
      charge.release();
      // Free a complete body too. Its request is still waiting for middleware or the authorizer.
      if (body && !(body instanceof Failure)) body.bytes = NO_BYTES;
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
      if (outcome === 'ended') return resolve((body = reader.finish()));
      if (outcome === 'stalled') exchange.rawResponse.shouldKeepAlive = false;
      drop(outcome === 'stalled' ? STALLED : BROKEN);
    });
  });
}
