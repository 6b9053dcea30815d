import { ownerOf, type Caller } from '../authorization/caller.js';
import { Failure } from '../common/failure.js';
import type { Settings } from '../options/settings.js';
import type { Exchange, JsonBody } from '../platforms/endpoint.interface.js';

/** A stream keeps the request that opened it. */
const MAX_REQUEST_BYTES = 64 * 1024;

/** Counts a `subscriptions/listen` exchange against its caller until it ends, or refuses it. */
export function takeStream(
  exchange: Exchange,
  { bytes }: JsonBody,
  caller: Caller,
  open: readonly Exchange[],
  { maxStreams, maxStreamsPerSubject }: Settings['limits'],
): Failure | undefined {
  if (bytes.length > MAX_REQUEST_BYTES) {
    return Failure.refusal(
      413,
      `A subscriptions/listen request may have at most ${MAX_REQUEST_BYTES} bytes.`,
    );
  }
  const owner = ownerOf(caller);
  const streams = open.filter(({ listener }) => listener !== undefined);
  if (streams.filter(({ listener }) => listener === owner).length >= maxStreamsPerSubject) {
    return Failure.refusal(
      429,
      `Too many open streams for limits.maxStreamsPerSubject (${maxStreamsPerSubject}). Close one first.`,
    );
  }
  if (streams.length >= maxStreams) {
    return Failure.refusal(
      503,
      `Too many open streams for limits.maxStreams (${maxStreams}). Try again later.`,
    );
  }
  exchange.listener = owner;
  exchange.isEndless = true;
  return undefined;
}
