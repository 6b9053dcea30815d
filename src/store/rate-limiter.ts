import type { McpRateLimit, McpRecords } from '../interfaces/store.interface.js';
import { MemoryRecords } from './memory.store.js';

/** Counts requests in the store. While that is down, each replica counts in its own memory. */
export class RateLimiter {
  private readonly whileDown = new MemoryRecords();

  constructor(
    private readonly records: McpRecords,
    private readonly options: McpRateLimit,
  ) {}

  /** Counts the requests. Returns 0 if they are allowed, or else the milliseconds to wait. */
  consume(key: string, requests: number): Promise<number> {
    const countIn = (records: McpRecords) => this.count(records, `rate:${key}`, requests);
    return countIn(this.records).catch(() => countIn(this.whileDown));
  }

  private async count(records: McpRecords, counter: string, requests: number): Promise<number> {
    const { limit, windowMs } = this.options;
    const total = await records.add(counter, requests, windowMs);
    // A counter's expiry cannot be read, so the request that starts a window stores its end.
    if (total === requests) {
      const end = Buffer.from(String(Date.now() + windowMs));
      await records.set(counter, 'end', end, windowMs).catch(() => {});
    }
    if (total <= limit) return 0;
    const end = await records.get(counter, 'end').catch(() => undefined);
    return end ? Math.max(Number(Buffer.from(end).toString()) - Date.now(), 1) : windowMs;
  }
}
