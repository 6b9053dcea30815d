import { AsyncLocalStorage } from 'node:async_hooks';
import type { McpRecords } from '../interfaces/records.interface.js';
import { ExpiringMap } from './expiring-map.js';

/** The records of an app that runs as one process. Bytes are copied, as any other store does. */
export class MemoryRecords implements McpRecords {
  private readonly groups = new Map<string, ExpiringMap<Uint8Array>>();
  private readonly counters = new ExpiringMap<{ total: number }>();
  /** A timer keeps the `AsyncLocalStorage` stores of the request that starts it. */
  private readonly outsideRequest = AsyncLocalStorage.snapshot();

  async get(group: string, key: string): Promise<Uint8Array | undefined> {
    return this.groups.get(group)?.get(key)?.slice();
  }

  async set(group: string, key: string, bytes: Uint8Array, ttlMs: number): Promise<void> {
    const records = this.groups.get(group) ?? new ExpiringMap(() => this.groups.delete(group));
    this.groups.set(group, records);
    this.outsideRequest(() => records.set(key, new Uint8Array(bytes), ttlMs));
  }

  async list(group: string): Promise<string[]> {
    return this.groups.get(group)?.keys() ?? [];
  }

  async take(group: string, key: string): Promise<Uint8Array | undefined> {
    const records = this.groups.get(group);
    const bytes = records?.get(key);
    records?.delete(key);
    return bytes;
  }

  async add(counter: string, amount: number, ttlMs: number): Promise<number> {
    const current = this.counters.get(counter);
    if (current) return (current.total += amount);
    this.outsideRequest(() => this.counters.set(counter, { total: amount }, ttlMs));
    return amount;
  }
}
