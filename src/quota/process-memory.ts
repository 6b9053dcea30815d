import { getHeapStatistics } from 'node:v8';
import { Quota, type Shortage } from './quota.js';

const MIB = 2 ** 20;
/** A global, so that every server has the same, also in the package's other build. */
const PROCESS_MEMORY = Symbol.for('nestjs-mcp-controllers:memory');

/** The memory that callers may make this process hold, in bytes. It follows the heap's limit. */
export interface ProcessMemory {
  /** The bodies of requests whose sender is not yet known. */
  readonly unadmitted: Quota;
  /** The heap that ordinary requests take while they are served. */
  readonly lightRequests: Quota;
  /** The same for large ones. It is kept apart, so that a caller can always cancel or poll. */
  readonly heavyRequests: Quota;
  /** Bytes outside the heap: requests that wait, results, unread answers, and files on their way. */
  readonly buffers: Quota;
  /** The heap that the results of tasks take while they are written to the store. */
  readonly storing: Quota;
}

export function getProcessMemory(): ProcessMemory {
  const globals = globalThis as { [PROCESS_MEMORY]?: ProcessMemory };
  return (globals[PROCESS_MEMORY] ??= divideMemory(getHeapStatistics().heap_size_limit));
}

function divideMemory(heap: number): ProcessMemory {
  const pool = Math.min(heap / 8, 128 * MIB);
  const withReserve = (total: number, share: number): Quota =>
    new Quota({ total, share, largest: total * 0.75, reserve: total / 8 });
  const bufferShare = Math.max(heap / 8, 64 * MIB);
  return {
    unadmitted: new Quota({ total: pool, share: Infinity, largest: pool / 2, evictsStalest: true }),
    lightRequests: withReserve(heap / 8, heap / 24),
    heavyRequests: withReserve(heap / 4, heap / 12),
    buffers: withReserve(2 * bufferShare, bufferShare),
    storing: withReserve(heap / 8, heap / 16),
  };
}

/** Names the limit that a caller has reached, as the start of a message. */
export function describeMemoryShortage({ rules }: Quota, shortage: Shortage, what: string): string {
  const megabytes = Math.round(rules[shortage] / MIB);
  return shortage === 'share'
    ? `Your ${what} fill your share of the server's memory (${megabytes} MiB).`
    : `The server's memory for ${what} is full (${megabytes} MiB).`;
}

/** The HTTP status of a refusal: a caller can mend a full share, and must wait out a full total. */
export const statusForShortage = (shortage: Shortage): number => (shortage === 'share' ? 429 : 503);
