import { AsyncLocalStorage } from 'node:async_hooks';
import { LRUCache } from 'lru-cache';
import type { McpRecords, McpStore } from '../interfaces/store.interface.js';

/** The store of an app that runs as one process. */
export class MemoryStore implements McpStore {
  readonly records = new MemoryRecords();

  private readonly listeners = new Set<(message: string) => void>();
  async publish(message: string): Promise<void> {
    for (const listener of this.listeners) listener(message);
  }

  async subscribe(listener: (message: string) => void): Promise<() => void> {
    this.listeners.add(listener);
    return () => void this.listeners.delete(listener);
  }
}

const SWEEP_MS = 5000;

/**
 * Cache options under which values expire but are never evicted. Each feature limits its own use.
 */
const EXPIRING = {
  maxSize: Number.MAX_SAFE_INTEGER,
  sizeCalculation: () => 1,
  ttlResolution: 0,
  perf: { now: () => Date.now() },
};

interface StoredRecord {
  readonly group: string;
  readonly key: string;
  readonly bytes: Uint8Array;
}

const toRecordId = (group: string, key: string): string => `${group.length}:${group}${key}`;

/** The records of an app that runs as one process. Bytes are copied, as by any other store. */
export class MemoryRecords implements McpRecords {
  private readonly keysByGroup = new Map<string, Set<string>>();
  private readonly counters = new LRUCache<string, { total: number }>(EXPIRING);
  private readonly records = new LRUCache<string, StoredRecord>({
    ...EXPIRING,
    noDisposeOnSet: true,
    dispose: ({ group, key }) => {
      const keys = this.keysByGroup.get(group);
      if (keys?.delete(key) && keys.size === 0) this.keysByGroup.delete(group);
    },
  });
  private sweeper: NodeJS.Timeout | undefined;
  /**
   * The sweep timer starts in this context, or it would keep a request's `AsyncLocalStorage`
   * stores.
   */
  private readonly outsideRequest = AsyncLocalStorage.snapshot();

  async get(group: string, key: string): Promise<Uint8Array | undefined> {
    return this.records.get(toRecordId(group, key))?.bytes.slice();
  }

  async set(group: string, key: string, bytes: Uint8Array, ttl: number): Promise<void> {
    this.records.set(toRecordId(group, key), { group, key, bytes: new Uint8Array(bytes) }, { ttl });
    this.keysByGroup.set(group, (this.keysByGroup.get(group) ?? new Set<string>()).add(key));
    this.sweepSoon();
  }

  async list(group: string): Promise<string[]> {
    const keys = [...(this.keysByGroup.get(group) ?? [])];
    return keys.filter((key) => this.records.has(toRecordId(group, key)));
  }

  async take(group: string, key: string): Promise<Uint8Array | undefined> {
    const record = this.records.get(toRecordId(group, key));
    this.records.delete(toRecordId(group, key));
    return record?.bytes;
  }

  async add(counter: string, amount: number, ttl: number): Promise<number> {
    const current = this.counters.get(counter);
    if (current) return (current.total += amount);
    this.counters.set(counter, { total: amount }, { ttl });
    this.sweepSoon();
    return amount;
  }

  /** Schedules the removal of expired values, which may never be read again. */
  private sweepSoon(): void {
    if (this.sweeper) return;
    this.sweeper = this.outsideRequest(() => setTimeout(() => this.sweep(), SWEEP_MS).unref());
  }

  private sweep(): void {
    this.sweeper = undefined;
    this.records.purgeStale();
    this.counters.purgeStale();
    if (this.records.size + this.counters.size > 0) this.sweepSoon();
  }
}
