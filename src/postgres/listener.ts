import type { EventEmitter } from 'node:events';
import { Logger } from '@nestjs/common';
import { answerWithin } from './driver.js';

const RETRY_MS = 1000;
const HEARTBEAT_MS = 5000;

/** A `Client` of `pg`. */
export interface PgClient extends EventEmitter {
  connect(): Promise<unknown>;
  query(text: string, values?: unknown[]): Promise<{ rows: unknown[] }>;
  end(): Promise<void>;
}

/** A connection that listens on a channel, and reconnects until it is closed. */
export class Listener {
  private readonly logger = new Logger('McpModule');
  private connection: PgClient | undefined;
  private timer: NodeJS.Timeout | undefined;
  private isDown = false;

  constructor(
    private readonly create: () => PgClient,
    private readonly options: { channel: string; receive(text: string): void; timeoutMs: number },
  ) {}

  /** Resolves after the first attempt to connect, even if it failed. */
  open(): Promise<void> {
    const connection = (this.connection = this.create());
    connection.on('error', (error: Error) => this.retry(connection, error));
    connection.on('notification', ({ payload }: { payload: string }) =>
      this.options.receive(payload),
    );
    return this.listen(connection, connection.connect());
  }

  async close(): Promise<void> {
    const { connection } = this;
    this.connection = undefined;
    clearTimeout(this.timer);
    if (connection) await answerWithin(this.options.timeoutMs, connection.end()).catch(() => {});
  }

  // LISTEN is repeated as a heartbeat. An idle connection would never notice that its server is
  // gone.
  private async listen(connection: PgClient, connected?: Promise<unknown>): Promise<void> {
    const { channel, timeoutMs } = this.options;
    try {
      if (connected) await answerWithin(timeoutMs, connected);
      await answerWithin(timeoutMs, connection.query(`LISTEN "${channel}"`));
    } catch (error) {
      return this.retry(connection, error as Error);
    }
    if (connection !== this.connection) return;
    if (this.isDown) this.logger.log('PostgreSQL is back.');
    this.isDown = false;
    this.timer = setTimeout(() => void this.listen(connection), HEARTBEAT_MS).unref();
  }

  private retry(connection: PgClient, { message, code }: NodeJS.ErrnoException): void {
    if (connection !== this.connection) return;
    if (!this.isDown) this.logger.warn(`PostgreSQL is unavailable: ${message || code}`);
    this.isDown = true;
    void this.close();
    this.timer = setTimeout(() => void this.open(), RETRY_MS).unref();
  }
}
