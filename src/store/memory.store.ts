import { AsyncLocalStorage } from 'node:async_hooks';
import type { McpRateLimit, McpRateLimiter, McpStore } from '../interfaces/store.interface.js';
import { MemoryRecords } from './memory.records.js';
import { adaptRateLimiter } from './rate-limiter.js';

/** The store of an app that runs as one process. */
export class MemoryStore implements McpStore {
  readonly records = new MemoryRecords();
  private readonly since = Date.now();
  private readonly claimed = new Set<string>();
  private readonly listeners = new Set<(message: string) => void>();
  /** A timer keeps the `AsyncLocalStorage` stores of the request that starts it. */
  private readonly outsideRequest = AsyncLocalStorage.snapshot();

  async claim(key: string, ttlMs: number, issuedAt: number): Promise<boolean> {
    if (issuedAt < this.since)
      throw new Error(
        'It is older than this process, so it may have been used already. Set `store`.',
      );
    if (this.claimed.has(key)) return false;
    this.claimed.add(key);
    this.outsideRequest(() => setTimeout(() => this.claimed.delete(key), ttlMs).unref());
    return true;
  }

  createRateLimiter(limit: McpRateLimit): Promise<McpRateLimiter> {
    return adaptRateLimiter(limit, (library, options) => new library.RateLimiterMemory(options));
  }

  async publish(message: string): Promise<void> {
    for (const listener of this.listeners) listener(message);
  }

  async subscribe(listener: (message: string) => void): Promise<() => void> {
    this.listeners.add(listener);
    return () => void this.listeners.delete(listener);
  }
}
