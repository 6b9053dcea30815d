import { Logger } from '@nestjs/common';
import type { Redis, RedisOptions } from 'ioredis';
import { within } from '../common/within.js';

const CONNECT_TIMEOUT_MS = 5000;
const BOOT_WAIT_MS = 2000;
const HEARTBEAT_MS = 5000;
/** Redis is silent while it receives a large value, so each such amount adds one `timeoutMs`. */
const BYTES_PER_TIMEOUT = 2 ** 20;

/** ioredis options under which no command waits for a reconnect, and none is sent twice. */
export const failFast = (timeoutMs: number): RedisOptions => ({
  lazyConnect: true,
  enableOfflineQueue: false,
  autoResendUnfulfilledCommands: false,
  autoResubscribe: false,
  maxRetriesPerRequest: 0,
  // `RedisConnection.send` has its own deadline. These two would mistake a busy event loop for an
  // outage.
  commandTimeout: undefined,
  socketTimeout: undefined,
  connectTimeout: CONNECT_TIMEOUT_MS,
  disconnectTimeout: timeoutMs,
  retryStrategy: (attempt) => Math.min(attempt * 100, 1000),
  // After a failover, the old primary keeps its connections and refuses writes.
  reconnectOnError: ({ message }) => message.includes('READONLY'),
});

/** A connection to Redis that reconnects until it is closed. */
export class RedisConnection {
  private readonly logger = new Logger('McpModule');
  private heartbeat: NodeJS.Timeout | undefined;
  private prepared: Promise<void> | undefined;
  private isDown = false;
  private wasInHandshake = false;
  private silence: NodeJS.Timeout | undefined;
  private readonly unanswered = { commands: 0, bytes: 0 };

  /** `prepare` runs on each new connection. */
  constructor(
    readonly client: Redis,
    private readonly purpose: string,
    private readonly timeoutMs: number,
    private readonly prepare: (client: Redis) => Promise<unknown>,
  ) {
    client.on('error', (error: Error) => this.reportDown(error));
    client.on('close', () => this.reportDown(new Error('The connection closed.')));
    client.on('ready', () => this.setUp());
  }

  /**
   * Waits briefly for the first attempt to connect. If that fails, it retries in the background.
   */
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

  /**
   * Sends a command whose value has `bytes` bytes. If Redis then stays silent for `timeoutMs`, the
   * connection is dropped. That fails this command, and makes later ones fail without waiting.
   */
  async send<T>(command: (client: Redis) => Promise<T>, bytes = 0): Promise<T> {
    const { client, unanswered } = this;
    if (client.status !== 'ready') throw new Error('Redis is not connected.');
    const answer = command(client);
    unanswered.bytes += bytes;
    if (unanswered.commands++ === 0) this.watchSilence();
    try {
      return await answer;
    } finally {
      unanswered.bytes -= bytes;
      if (--unanswered.commands > 0) this.watchSilence();
      else this.stopWatching();
    }
  }

  private stopWatching(): void {
    clearTimeout(this.silence);
    this.silence = undefined;
  }

  private watchSilence(): void {
    const { stream } = this.client;
    const { bytesRead } = stream;
    const waitMs = this.timeoutMs * (1 + Math.floor(this.unanswered.bytes / BYTES_PER_TIMEOUT));
    const checkProgress = (): void => {
      if (this.silence !== timer) return;
      if (stream.bytesRead > bytesRead) this.watchSilence();
      else stream.destroy(new Error(`It did not answer within ${waitMs} ms.`));
    };
    this.stopWatching();
    // After a busy period, timers fire before I/O is read. Let an answer that has already arrived
    // win.
    const timer = (this.silence = setTimeout(() => setImmediate(checkProgress), waitMs));
  }

  private setUp(): void {
    this.prepared = this.send(this.prepare).then(
      () => {
        if (this.isDown) this.logger.log(`Redis is back, for ${this.purpose}.`);
        this.isDown = false;
      },
      (error: Error) => this.reportDown(error),
    );
  }

  // The heartbeat. A subscriber sends nothing, so it would never notice that its server is gone.
  private check(): void {
    const { status, stream } = this.client;
    if (status === 'connect' && this.wasInHandshake) stream.destroy();
    this.wasInHandshake = status === 'connect';
    if (status !== 'ready') return;
    if (this.isDown) this.setUp();
    else this.send((client) => client.ping()).catch(() => {});
  }

  // Logs once for each outage, and only the message: the error of a refused login holds the
  // password.
  private reportDown({ message, code }: NodeJS.ErrnoException): void {
    if (this.isDown || !this.heartbeat) return;
    this.isDown = true;
    this.logger.warn(`Redis is unavailable, for ${this.purpose}: ${message || code}`);
  }
}
