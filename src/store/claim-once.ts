import type { McpStore } from '../interfaces/store.interface.js';

/** Gives `true` to the first caller of `key` on any replica. It rejects when that cannot be known. */
export const claimOnce = (
  store: McpStore,
  key: string,
  ttlMs: number,
  issuedAt: number,
): Promise<boolean> => store.claim(key, ttlMs, issuedAt);
