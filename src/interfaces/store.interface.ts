export interface McpRateLimit {
  /** The number of requests allowed in one window. */
  limit: number;
  windowMs: number;
}

/**
 * Storage for bytes and counters that expire. A method rejects when the store cannot answer. Every
 * `ttlMs` is a positive integer, and may be as long as years.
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
   * Atomically adds an integer, which may be negative, and returns the new total. A counter starts
   * at 0, and expires `ttlMs` after the call that created it.
   */
  add(counter: string, amount: number, ttlMs: number): Promise<number>;
}

/** What the replicas of an app share. Approvals, rate limits, uploads, logins and tasks build on it. */
export interface McpStore {
  readonly records: McpRecords;
  /** Sends a message to the subscribers on every replica, this one included. */
  publish(message: string): Promise<void>;
  /** Returns a function that ends the subscription. It is called when the app closes. */
  subscribe(listener: (message: string) => void): Promise<() => void | Promise<void>>;
  /**
   * Implement this only if the store can lose its latest writes and keep older ones, as Redis does
   * when it restarts from a snapshot. Returns true to the first caller with this key, and false to
   * all others for `ttlMs`. It must reject if it may have lost a key since `issuedAt` (epoch
   * milliseconds).
   */
  claim?(key: string, ttlMs: number, issuedAt: number): Promise<boolean>;
}
