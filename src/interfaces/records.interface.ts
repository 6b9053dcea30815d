/**
 * Bytes and counters that expire, for uploads, logins and tasks. A method rejects when the store
 * cannot answer. Every `ttlMs` is a positive integer, and may be as long as years.
 */
export interface McpRecords {
  get(group: string, key: string): Promise<Uint8Array | undefined>;
  /** Replaces the record and its expiry. */
  set(group: string, key: string, bytes: Uint8Array, ttlMs: number): Promise<void>;
  /** The keys of the group's records that have not expired, in any order. */
  list(group: string): Promise<string[]>;
  /** Gets and deletes in one step, so that only one caller gets the record. */
  take(group: string, key: string): Promise<Uint8Array | undefined>;
  /**
   * Adds an integer, which may be negative, in one step and gives the new total. A counter starts
   * at 0 and expires `ttlMs` after the call that created it.
   */
  add(counter: string, amount: number, ttlMs: number): Promise<number>;
}
