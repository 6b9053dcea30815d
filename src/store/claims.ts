import type { McpRecords, McpStore } from '../interfaces/store.interface.js';

/** The record of when the store began to keep claims. If the store is emptied, this is lost too. */
export const CLAIMS_SINCE = { group: 'claims', key: 'since' };
const TEN_YEARS_MS = 10 * 365 * 24 * 60 * 60_000;

async function readClaimsSince(records: McpRecords): Promise<number> {
  const { group, key } = CLAIMS_SINCE;
  const stored = await records.get(group, key);
  if (stored) return Number(Buffer.from(stored).toString());
  const now = Date.now();
  await records.set(group, key, Buffer.from(String(now)), TEN_YEARS_MS);
  return now;
}

/**
 * Call this before issuing a single-use token. It ignores an outage: the claim then fails later.
 */
export async function prepareClaims(store: McpStore): Promise<void> {
  if (!store.claim) await readClaimsSince(store.records).catch(() => {});
}

/**
 * Marks `key` as used, and returns `true` only to the first caller on any replica. It rejects if
 * the store is down, or was emptied after `issuedAt`.
 */
export async function claimOnce(
  store: McpStore,
  key: string,
  ttlMs: number,
  issuedAt: number,
): Promise<boolean> {
  if (store.claim) return store.claim(key, ttlMs, issuedAt);
  if (issuedAt < (await readClaimsSince(store.records))) {
    throw new Error(
      'The store was made or emptied since, so it may have been used already. The default `store` is emptied at each restart.',
    );
  }
  return (await store.records.add(`claim:${key}`, 1, ttlMs)) === 1;
}
