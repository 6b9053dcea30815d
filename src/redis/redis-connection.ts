import { Logger } from '@nestjs/common';
import type { Redis, RedisOptions } from 'ioredis';
import { within } from '../common/within.js';

const CONNECT_TIMEOUT_MS = 5000;
const BOOT_WAIT_MS = 2000;
const HEARTBEAT_MS = 5000;

/** Nothing waits for Redis to come back, and nothing is sent twice. */
export const failFast = (timeoutMs: number): RedisOptions => ({
  lazyConnect: true,
  enableOfflineQueue: false,
  autoResendUnfulfilledCommands: false,
  autoResubscribe: false,
  maxRetriesPerRequest: 0,
  commandTimeout: timeoutMs,
  // Drops a connection that has gone silent, so that later commands fail without the wait.
  socketTimeout: timeoutMs,
  connectTimeout: CONNECT_TIMEOUT_MS,
  disconnectTimeout: timeoutMs,
  retryStrategy: (attempt) => Math.min(attempt * 100, 1000),
  // After a failover, the old primary keeps its connections and refuses writes.
  reconnectOnError: ({ message }) => message.includes('READONLY'),
});

/** One connection to Redis that keeps coming back until it is closed. */
export class RedisConnection {
  private readonly logger = new Logger('McpModule');
  private heartbeat: NodeJS.Timeout | undefined;
  private prepared: Promise<void> | undefined;
  private isDown = false;

  /** `prepare` runs on each new connection. */
  constructor(
    readonly client: Redis,
    private readonly purpose: string,
    private readonly prepare: (client: Redis) => Promise<unknown>,
  ) {
    client.on('error', (error: Error) => this.reportDown(error));
    client.on('close', () => this.reportDown(new Error('The connection closed.')));
    client.on('ready', () => this.setUp());
  }

  /** Resolves after the first attempt, whatever came of it, or goes on trying in the background. */
  async open(): Promise<void> {
    this.heartbeat = setInterval(() => this.check(), HEARTBEAT_MS).unref();
    const attempt = this.client.connect().then(
      () => this.prepared,
      () => {},
    );
    await within(BOOT_WAIT_MS, attempt);
  }

  async close(): Promise<void> {
    clearInterval(this.heartbeat);
    this.heartbeat = undefined;
    const { client } = this;
    const hasSocket = ['connecting', 'connect', 'ready'].includes(client.status);
    const ended = hasSocket && new Promise((resolve) => client.once('end', resolve));
    client.disconnect();
    await ended;
  }

  private setUp(): void {
    this.prepared = this.prepare(this.client).then(
      () => {
        if (this.isDown) this.logger.log(`Redis is back, for ${this.purpose}.`);
        this.isDown = false;
      },
      (error: Error) => this.reportDown(error),
    );
  }

  // A subscriber sends nothing by itself, so it would never learn that its peer has vanished.
  private check(): void {
    if (this.client.status !== 'ready') return;
    if (this.isDown) this.setUp();
    else this.client.ping().catch(() => {});
  }

  // Once an outage, and the message alone: the error of a refused login holds the password.
  private reportDown({ message, code }: NodeJS.ErrnoException): void {
    if (this.isDown || !this.heartbeat) return;
    this.isDown = true;
    this.logger.warn(`Redis is unavailable, for ${this.purpose}: ${message || code}`);
  }
}
