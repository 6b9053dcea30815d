import { createHash } from 'node:crypto';
import type { Driver } from './driver.js';
import { migration } from './migrations.js';

const SWEEP_ROWS = 500;

/** Hashes names into a row id, so that names of any length and characters fit the index. */
export const hashId = (...names: string[]): Buffer =>
  createHash('sha256').update(JSON.stringify(names)).digest();

/** SQL for a time that many milliseconds from now, by the database's clock. */
export const fromNow = (parameter: string): string =>
  `now() + ${parameter}::float8 * interval '1 millisecond'`;

/** The store's one table, which is created or migrated before its first use. */
export class Table {
  /** The name, quoted for SQL. */
  readonly name: string;
  private prepared: Promise<unknown> | undefined;

  constructor(
    private readonly driver: Driver,
    private readonly plainName: string,
  ) {
    this.name = plainName.replace(/\w+/g, '"$&"');
  }

  private prepare(): Promise<unknown> {
    return (this.prepared ??= this.driver
      .query(migration(this.name, this.plainName.split('.').at(-1)!))
      .catch((error: unknown) => {
        this.prepared = undefined;
        throw error;
      }));
  }

  async query<Row>(text: string, ...values: unknown[]): Promise<Row[]> {
    await this.prepare();
    return this.driver.query<Row>(text, values).catch((error: unknown) => {
      // The table was dropped, so the next use makes it again.
      if ((error as { code?: string }).code === '42P01') this.prepared = undefined;
      throw error;
    });
  }

  /** Adds to a counter, and returns the total. An expired counter starts again from zero. */
  async count(id: Buffer, amount: number, ttlMs: number): Promise<number> {
    const [row] = await this.query<{ total: unknown }>(
      `INSERT INTO ${this.name} AS kept (id, total, expires_at) VALUES ($1, $2, ${fromNow('$3')})
       ON CONFLICT (id) DO UPDATE SET
         total = excluded.total + CASE WHEN kept.expires_at > now() THEN kept.total ELSE 0 END,
         expires_at = CASE WHEN kept.expires_at > now() THEN kept.expires_at ELSE excluded.expires_at END
       RETURNING total`,
      id,
      amount,
      ttlMs,
    );
    return Number(row!.total);
  }

  /** Deletes expired rows in batches, skipping those that another replica has locked. */
  async sweep(shouldGoOn: () => boolean): Promise<void> {
    let removed = SWEEP_ROWS;
    while (removed === SWEEP_ROWS && shouldGoOn()) {
      const rows = await this.query(
        `DELETE FROM ${this.name} WHERE id = ANY (ARRAY(
           SELECT id FROM ${this.name} WHERE expires_at <= now()
           LIMIT ${SWEEP_ROWS} FOR UPDATE SKIP LOCKED
         )) RETURNING 1`,
      );
      removed = rows.length;
    }
  }
}
