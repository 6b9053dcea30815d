import { getHeapStatistics } from 'node:v8';
import { Quota, type Shortage } from './quota.js';

const MIB = 2 ** 20;
/** Kept on `globalThis`, so that all servers share it, in both the ESM and the CommonJS build. */
const PROCESS_MEMORY = Symbol.for('nestjs-mcp-controllers:memory');

/**
 * The quotas, in bytes, for memory that callers make this process hold. They scale with the heap.
 */
export interface ProcessMemory {
  /** The bodies of requests whose sender is not yet known. */
  readonly unadmitted: Quota;
  /** The heap that ordinary requests take while they are served. */
  readonly lightRequests: Quota;
  /** The same for heavy requests. It is separate, so that they cannot block a cancel or a poll. */
  readonly heavyRequests: Quota;
  /** Bytes outside the heap: waiting requests, results, unread responses and files in transit. */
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

/** 429 if the caller has used up their own share, and 503 if the server's total is used up. */
export const statusForShortage = (shortage: Shortage): number => (shortage === 'share' ? 429 : 503);
