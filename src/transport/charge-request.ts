import type { ServerResponse } from 'node:http';
import type { Caller } from '../authorization/caller.js';
import { Failure, NOT_RUN } from '../common/failure.js';
import { Outbox } from '../common/outbox.js';
import type { Reply } from '../common/reply.js';
import type { Settings } from '../options/settings.js';
import type { JsonBody } from '../platforms/endpoint.interface.js';
import { SMALL_RESULT_BYTES, type Holdings } from '../quota/holdings.js';
import {
  describeMemoryShortage,
  getProcessMemory,
  statusForShortage,
} from '../quota/process-memory.js';
import type { Charge, Quota, Shortage } from '../quota/quota.js';

/**
 * A request's weight is the heap that it will take once parsed, in bytes. Above this weight it is
 * "heavy": it is parsed only after its sender is authorized and there is memory for it.
 */
const LIGHT_WEIGHT = 128 * 1024;
/**
 * One request may weigh this many times the total for heavy requests, which makes 3/8 of the heap.
 * A heavier one could crash the process even if it were served alone.
 */
const MAX_WEIGHT_IN_TOTALS = 1.5;
/** The heap that any call in flight takes in addition to its body. */
const CALL_WEIGHT = 16 * 1024;
/** How long a heavy request waits for the same caller's earlier ones before it is refused. */
const OWN_SHARE_WAIT_MS = 2000;
/** The size limit of a `subscriptions/listen` request, which stays in memory with its stream. */
const MAX_LISTEN_BYTES = 64 * 1024;

export const isHeavy = ({ weight }: JsonBody): boolean => weight > LIGHT_WEIGHT;

function refuseForMemory(quota: Quota, shortage: Shortage, what: string): Failure {
  const message = `${describeMemoryShortage(quota, shortage, what)} ${NOT_RUN} Try again when some have ended.`;
  return Failure.refusal(statusForShortage(shortage), message, { headers: { 'retry-after': '1' } });
}

/** Refuses a new request from a caller whose unread responses are over their share of memory. */
export function checkUnreadAnswers({ holdings }: Caller): Failure | undefined {
  const { buffers } = getProcessMemory();
  return buffers.used > 0 && buffers.heldBy(holdings.account.id) > buffers.rules.share
    ? refuseForMemory(buffers, 'share', 'results that are on their way')
    : undefined;
}

/** Charges an ordinary request to its caller, or refuses it. */
export function chargeLightRequest({ holdings }: Caller, weight = 0): Failure | undefined {
  return chargeAtOnce(getProcessMemory().lightRequests, holdings, weight + CALL_WEIGHT);
}

function chargeAtOnce(quota: Quota, holdings: Holdings, weight: number): Failure | undefined {
  const charge = quota.charge(holdings.account, weight);
  if (typeof charge === 'string') return refuseForMemory(quota, charge, 'requests in flight');
  holdings.add(charge);
  return undefined;
}

/**
 * Waits until there is heap for a heavy request. While it waits, only its raw bytes are charged.
 */
export async function chargeHeavyRequest(
  { holdings, cancellation }: Caller,
  { bytes, weight }: JsonBody,
  { timeoutMs }: Settings['limits'],
): Promise<Failure | undefined> {
  const { buffers, heavyRequests } = getProcessMemory();
  const maxWeight = MAX_WEIGHT_IN_TOTALS * heavyRequests.rules.total;
  if (weight > maxWeight) {
    const message = `The request has so many objects and lists that it would take over ${Math.round(maxWeight / 2 ** 20)} MiB of the server's memory. ${NOT_RUN} Send less in one request.`;
    return Failure.refusal(413, message);
  }
  const { account } = holdings;
  const waiting = buffers.charge(account, bytes.length + CALL_WEIGHT);
  if (typeof waiting === 'string') return refuseForMemory(buffers, waiting, 'requests that wait');

  const turnMs = Math.min(OWN_SHARE_WAIT_MS, timeoutMs);
  let charge = await heavyRequests.waitFor(account, weight, turnMs, cancellation);
  // When other callers have used up the total, this one may wait until the call's timeout.
  if (charge === 'total')
    charge = await heavyRequests.waitFor(account, weight, timeoutMs - turnMs, cancellation);
  waiting.release();
  if (typeof charge === 'string')
    return refuseForMemory(heavyRequests, charge, 'large requests in flight');
  holdings.add(charge);
  return undefined;
}

/** Charges a `subscriptions/listen` stream to its caller until it ends, or refuses it. */
export function chargeStream(
  streams: Quota,
  { holdings }: Caller,
  json: JsonBody,
): Failure | undefined {
  if (json.bytes.length > MAX_LISTEN_BYTES) {
    const message = `A subscriptions/listen request may have at most ${MAX_LISTEN_BYTES} bytes.`;
    return Failure.refusal(413, message);
  }
  const charge = streams.charge(holdings.account, 1);
  if (typeof charge === 'string') {
    const limit =
      charge === 'share'
        ? `limits.maxStreamsPerSubject (${streams.rules.share}). Close one first.`
        : `limits.maxStreams (${streams.rules.total}). Try again later.`;
    return Failure.refusal(statusForShortage(charge), `Too many open streams for ${limit}`);
  }
  holdings.add(charge);
  const { heavyRequests, lightRequests } = getProcessMemory();
  return chargeAtOnce(isHeavy(json) ? heavyRequests : lightRequests, holdings, json.weight);
}

/**
 * Charges the caller for response bytes that the client has not read yet. When memory runs short,
 * the quota closes a connection of the caller who holds the most.
 */
export function chargeUnsent(
  { holdings }: Caller,
  { body }: Reply,
  response: ServerResponse,
): void {
  let unsent: Charge | undefined;
  const hold = (bytes: number): void => {
    if (!unsent && bytes <= SMALL_RESULT_BYTES) return;
    const hangUp = (): void => void response.destroy();
    unsent ??= holdings.add(getProcessMemory().buffers.open(holdings.account, hangUp));
    unsent.force(bytes);
  };
  if (body instanceof Outbox) {
    const measure = (): void => hold(body.readableLength + (response.writableLength || 0));
    body.on('queued', measure);
    response.on('drain', measure);
    measure();
  } else if (Buffer.isBuffer(body)) {
    holdings.releaseResultBytes(holdings.resultBytes);
    hold(body.length);
  }
}
