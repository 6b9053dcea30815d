import type { McpStore } from '../interfaces/store.interface.js';
import { MemoryRecords } from './memory.records.js';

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
