import type { McpRecords } from '../interfaces/store.interface.js';
import { CLAIMS_SINCE } from '../store/claims.js';
import { fromNow, hashId, type Table } from './table.js';

type Row = { value: Uint8Array };

export class PostgresRecords implements McpRecords {
  constructor(private readonly table: Table) {}

  async get(group: string, key: string): Promise<Uint8Array | undefined> {
    const [row] = await this.table.query<Row>(
      `SELECT value FROM ${this.table.name} WHERE id = $1 AND expires_at > now()`,
      hashId('record', group, key),
    );
    return row?.value;
  }

  async set(group: string, key: string, bytes: Uint8Array, ttlMs: number): Promise<void> {
    await this.table.query(
      `INSERT INTO ${this.table.name} (id, group_id, key, value, expires_at)
       VALUES ($1, $2, $3, $4, ${fromNow('$5')})
       ON CONFLICT (id) DO UPDATE SET value = excluded.value, expires_at = excluded.expires_at`,
      hashId('record', group, key),
      hashId('group', group),
      Buffer.from(key),
      Buffer.from(bytes),
      ttlMs,
    );
  }

  async list(group: string): Promise<string[]> {
    const rows = await this.table.query<{ key: Uint8Array }>(
      `SELECT key FROM ${this.table.name} WHERE group_id = $1 AND expires_at > now()`,
      hashId('group', group),
    );
    return rows.map(({ key }) => Buffer.from(key).toString());
  }

  async take(group: string, key: string): Promise<Uint8Array | undefined> {
    const [row] = await this.table.query<Row>(
      `DELETE FROM ${this.table.name} WHERE id = $1 AND expires_at > now() RETURNING value`,
      hashId('record', group, key),
    );
    return row?.value;
  }

  add(counter: string, amount: number, ttlMs: number): Promise<number> {
    // In table format 1, claims and rate counts have their own kinds of id.
    const [, kind = 'counter', name = counter] = /^(claim|rate):(.*)$/s.exec(counter) ?? [];
    return this.table.count(hashId(kind, name), amount, ttlMs);
  }

  /**
   * Creates or migrates the table, and checks that the role may write to it. Version 0.2 stored the
   * start time of claims in a special row, which this copies to the `CLAIMS_SINCE` record.
   */
  async prepare(): Promise<void> {
    const { group, key } = CLAIMS_SINCE;
    await this.table.query(
      `INSERT INTO ${this.table.name} (id, group_id, key, value, expires_at)
       SELECT $1, $2, $3, convert_to(total::text, 'UTF8'), expires_at FROM ${this.table.name} WHERE id = $4
       ON CONFLICT (id) DO NOTHING`,
      hashId('record', group, key),
      hashId('group', group),
      Buffer.from(key),
      hashId('claims since'),
    );
  }
}
