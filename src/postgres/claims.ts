import { idOf, type Table } from './table.js';

/**
 * Gives the time since which the table has had every claim. One row records it, so that emptying
 * the table, or starting a new one, moves the time to now.
 */
export async function markClaims(table: Table): Promise<number> {
  const [row] = await table.query<{ total: unknown }>(
    `INSERT INTO ${table.name} AS kept (id, total, expires_at) VALUES ($1, $2, 'infinity')
     ON CONFLICT (id) DO UPDATE SET total = kept.total RETURNING total`,
    idOf('claims since'),
    Date.now(),
  );
  return Number(row!.total);
}

export async function claimIn(
  table: Table,
  { key, ttlMs, issuedAt }: { key: string; ttlMs: number; issuedAt: number },
): Promise<boolean> {
  if (issuedAt < (await markClaims(table)))
    throw new Error('The table was made or emptied since, so it may have been used already.');
  return (await table.count(idOf('claim', key), 1, ttlMs)).total === 1;
}
