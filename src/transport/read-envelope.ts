import type { IncomingHttpHeaders } from 'node:http';
import type { Readable } from 'node:stream';
import { Failure } from '../common/failure.js';
import { essenceOf } from '../common/media-type.js';
import type { Settings } from '../options/settings.js';
import type { Envelope } from '../platforms/endpoint.interface.js';
import { EnvelopeReader, tooLarge } from './envelope-reader.js';

export const NOT_JSON = Failure.refusal(
  415,
  'The Content-Type must be application/json, with no Content-Encoding.',
);

function refuseByHeaders(
  headers: IncomingHttpHeaders,
  limits: Settings['limits'],
): Failure | undefined {
  const type = headers['content-type'] ?? '';
  const isJson = type === 'application/json' || essenceOf(type) === 'application/json';
  if (!isJson || (headers['content-encoding'] ?? 'identity') !== 'identity') return NOT_JSON;
  return Number(headers['content-length']) > limits.maxBodyBytes ? tooLarge(limits) : undefined;
}

/** Reads a POST body. It resolves at the first breach of a limit, and lets the rest drain away. */
export function readEnvelope(
  stream: Readable & { body?: unknown },
  headers: IncomingHttpHeaders,
  limits: Settings['limits'],
): Promise<Envelope> {
  return new Promise((resolve) => {
    const refusal = refuseByHeaders(headers, limits);
    if (refusal) return resolve(refusal);
    const reader = new EnvelopeReader(limits);
    if (stream.readableEnded) {
      // A parser that was installed before Nest, as by some serverless hosts, has the body.
      reader.push(
        Buffer.isBuffer(stream.body) ? stream.body : Buffer.from(JSON.stringify(stream.body) ?? ''),
      );
      return resolve(reader.finish());
    }
    const onData = (chunk: Buffer): void => {
      const breach = reader.push(chunk);
      if (breach) resolve(breach);
    };
    stream.on('data', onData).once('end', () => {
      // The body may be replayed for the app's middleware.
      stream.off('data', onData);
      resolve(reader.finish());
    });
    stream.on('error', () => resolve(Failure.refusal(400, 'The request broke off.')));
  });
}
