import type { McpRecords } from '../interfaces/records.interface.js';
import { fromNow, idOf, type Table } from './table.js';

type Row = { value: Uint8Array };

export class PostgresRecords implements McpRecords {
  constructor(private readonly table: Table) {}

  async get(group: string, key: string): Promise<Uint8Array | undefined> {
    const [row] = await this.table.query<Row>(
      `SELECT value FROM ${this.table.name} WHERE id = $1 AND expires_at > now()`,
      idOf('record', group, key),
    );
    return row?.value;
  }

  async set(group: string, key: string, bytes: Uint8Array, ttlMs: number): Promise<void> {
    await this.table.query(
      `INSERT INTO ${this.table.name} (id, group_id, key, value, expires_at)
       VALUES ($1, $2, $3, $4, ${fromNow('$5')})
       ON CONFLICT (id) DO UPDATE SET value = excluded.value, expires_at = excluded.expires_at`,
      idOf('record', group, key),
      idOf('group', group),
      Buffer.from(key),
      Buffer.from(bytes),
      ttlMs,
    );
  }

  async list(group: string): Promise<string[]> {
    const rows = await this.table.query<{ key: Uint8Array }>(
      `SELECT key FROM ${this.table.name} WHERE group_id = $1 AND expires_at > now()`,
      idOf('group', group),
    );
    return rows.map(({ key }) => Buffer.from(key).toString());
  }

  async take(group: string, key: string): Promise<Uint8Array | undefined> {
    const [row] = await this.table.query<Row>(
      `DELETE FROM ${this.table.name} WHERE id = $1 AND expires_at > now() RETURNING value`,
      idOf('record', group, key),
    );
    return row?.value;
  }

  async add(counter: string, amount: number, ttlMs: number): Promise<number> {
    return (await this.table.count(idOf('counter', counter), amount, ttlMs)).total;
  }
}
