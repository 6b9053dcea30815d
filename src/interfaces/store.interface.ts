import type { McpRecords } from './records.interface.js';

export interface McpRateLimit {
  /** Requests in one window. */
  limit: number;
  windowMs: number;
}

export interface McpRateLimiter {
  /** Counts requests. Gives 0 when they are allowed, or else the milliseconds to wait. */
  consume(key: string, requests: number): Promise<number>;
}

/** What the replicas of an app share. Keys and messages hold the server's id. */
export interface McpStore {
  /**
   * Gives true to the first caller with this key and false to all others, for `ttlMs`. It must
   * reject when it cannot know, as when it may have lost keys since `issuedAt`: the time, in epoch
   * milliseconds, before which nobody could have claimed this key.
   */
  claim(key: string, ttlMs: number, issuedAt: number): Promise<boolean>;
  createRateLimiter(options: McpRateLimit): Promise<McpRateLimiter>;
  /** Sends a message to the subscribers on every replica, this one included. */
  publish(message: string): Promise<void>;
  /** Gives the function that ends the subscription, which is called when the app closes. */
  subscribe(listener: (message: string) => void): Promise<() => void | Promise<void>>;
  /** Uploads, logins and tasks need it, and stop the boot without it. */
  readonly records?: McpRecords;
}
