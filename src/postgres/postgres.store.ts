import { ConfigurationError } from '../common/configuration.error.js';
import { isRecord } from '../common/objects.js';
import type { McpStore } from '../interfaces/store.interface.js';
import { callback, checkOptions, count, rule } from '../options/check-options.js';
import { Subscribers } from '../store/subscribers.js';
import type { Driver } from './driver.js';
import { pgliteDriver, type PGliteLike } from './pglite.driver.js';
import { poolDriver, type PoolLike } from './pool.driver.js';
import { PostgresRecords } from './postgres.records.js';
import { hashId, Table } from './table.js';

interface PostgresStoreOptions {
  /**
   * The table, such as `mcp_store` or `agents.mcp_store`. Apps that share a database each need
   * their own.
   * @default 'mcp_store'
   */
  table?: string;
  /** How long to wait for a connection from the pool, and then for the answer. @default 5000 */
  timeoutMs?: number;
}

const SWEEP_MS = 60_000;
// SQLSTATE for a missing right, a table of another shape, and a missing schema.
const MISCONFIGURED = /^(42|3F)/;

const isPool = (value: object): value is PoolLike => 'totalCount' in value && 'Client' in value;

const RULES = {
  database: rule(
    'a Pool of pg, or a PGlite',
    (value) => isRecord(value) && (isPool(value) || callback.accepts(value.listen)),
  ),
  table: rule(
    'a lower-case name of up to 40 characters, such as "mcp_store" or "agents.mcp_store"',
    (value) =>
      typeof value === 'string' && /^([a-z_][a-z\d_]{0,62}\.)?[a-z_][a-z\d_]{0,39}$/.test(value),
  ),
  timeoutMs: count,
};

const refuse = (problems: string[]): ConfigurationError =>
  new ConfigurationError(problems.map((one) => `Cannot use createPostgresStore(): ${one}`));

/**
 * The `store` for an app that has PostgreSQL. It creates and migrates its own table when the app
 * starts. The pool or PGlite stays the app's to close.
 */
export function createPostgresStore(
  database: PoolLike | PGliteLike,
  options: PostgresStoreOptions = {},
): McpStore {
  const problems = checkOptions({ ...options, database: database ?? '' }, RULES);
  if (problems.length > 0) throw refuse(problems);
  const { table = 'mcp_store', timeoutMs = 5000 } = options;
  const driver = isPool(database) ? poolDriver(database, timeoutMs) : pgliteDriver(database);
  return new PostgresStore(driver, table);
}

class PostgresStore implements McpStore {
  readonly records: PostgresRecords;
  private readonly table: Table;
  private readonly channel: string;
  private readonly subscribers = new Subscribers({
    open: () => this.open(),
    close: () => this.close(),
  });
  private sweeper: NodeJS.Timeout | undefined;
  private sweeping: Promise<void> | undefined;
  private stopListening: (() => Promise<void>) | undefined;

  constructor(
    private readonly driver: Driver,
    table: string,
  ) {
    this.table = new Table(driver, table);
    this.records = new PostgresRecords(this.table);
    this.channel = `mcp_v1_${hashId(table).toString('hex', 0, 16)}`;
  }

  async publish(message: string): Promise<void> {
    const text = this.subscribers.send(message);
    await this.driver.query('SELECT pg_notify($1, $2)', [this.channel, text]);
  }

  subscribe(listener: (message: string) => void): Promise<() => Promise<void>> {
    return this.subscribers.add(listener);
  }

  // An outage does not stop the boot. The listener logs it, and each later query retries the setup.
  private async open(): Promise<void> {
    await this.records.prepare().catch(({ code, message }: NodeJS.ErrnoException) => {
      if (!MISCONFIGURED.test(code ?? '')) return;
      throw refuse([
        `it cannot set up the table ${this.table.name}: ${message}. Let the role create and write it, or create it with the SQL in docs/deployment.md, its COMMENT included, or set \`table\` to another name.`,
      ]);
    });
    this.stopListening = await this.driver.listen(this.channel, (text) =>
      this.subscribers.receive(text),
    );
    this.sweeper = setInterval(() => this.sweep(), SWEEP_MS).unref();
    this.sweep();
  }

  private async close(): Promise<void> {
    clearInterval(this.sweeper);
    this.sweeper = undefined;
    await Promise.all([this.sweeping, this.stopListening?.()]);
  }

  // A failed sweep is harmless: expired rows are never read, and the next sweep removes them.
  private sweep(): void {
    this.sweeping ??= this.table
      .sweep(() => this.sweeper !== undefined)
      .catch(() => {})
      .finally(() => (this.sweeping = undefined));
  }
}
