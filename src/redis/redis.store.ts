import type { Redis, RedisOptions } from 'ioredis';
import { ConfigurationError } from '../common/configuration.error.js';
import { loadPeer } from '../common/load-peer.js';
import { isRecord } from '../common/objects.js';
import type { McpStore } from '../interfaces/store.interface.js';
import { checkOptions, count, rule, text } from '../options/check-options.js';
import { Subscribers } from '../store/subscribers.js';
import { claimIn, markClaims } from './claims.js';
import { failFast, RedisConnection } from './redis-connection.js';
import { RedisRecords, type SendCommand } from './redis.records.js';

interface RedisStoreOptions {
  /**
   * The prefix of every key and channel. Apps that share a Redis each need their own. @default
   * 'mcp'
   */
  prefix?: string;
  /** How long Redis may stay silent while a command waits. @default 500 */
  timeoutMs?: number;
}

// During a rolling deploy, replicas of two releases share the keys.
const FORMAT_VERSION = 1;

const RULES = {
  connection: rule(
    'a redis:// or rediss:// URL, or ioredis options with `host`, `path` or `sentinels`',
    (value) =>
      isRecord(value)
        ? Boolean(value.host ?? value.path ?? value.sentinels)
        : typeof value === 'string' && /^rediss?:\/\/./.test(value) && URL.canParse(value),
  ),
  prefix: text,
  timeoutMs: count,
};

/**
 * The `store` for an app with several replicas. It connects when the app starts and disconnects
 * when the app closes. Needs ioredis.
 */
export function createRedisStore(
  connection: string | RedisOptions,
  options: RedisStoreOptions = {},
): McpStore {
  // With no address, as from an unset variable, ioredis would quietly use localhost.
  const problems = checkOptions({ ...options, connection: connection ?? '' }, RULES);
  if (problems.length > 0) {
    throw new ConfigurationError(problems.map((one) => `Cannot use createRedisStore(): ${one}`));
  }
  const { prefix = 'mcp', timeoutMs = 500 } = options;
  return new RedisStore(connection, `${prefix}:v${FORMAT_VERSION}`, timeoutMs);
}

class RedisStore implements McpStore {
  // A `#private` field, so that logging the module's options does not print the password.
  readonly #connection: string | RedisOptions;
  #connections: Promise<{ commands: RedisConnection; notices: RedisConnection }> | undefined;
  readonly records: RedisRecords;
  private readonly subscribers = new Subscribers({
    open: () => this.switchConnections('open'),
    close: () => this.switchConnections('close'),
  });

  constructor(
    connection: string | RedisOptions,
    private readonly prefix: string,
    private readonly timeoutMs: number,
  ) {
    this.#connection = connection;
    this.records = new RedisRecords(this.send, prefix);
  }

  async claim(key: string, ttlMs: number, issuedAt: number): Promise<boolean> {
    return this.send((client) =>
      claimIn(client, `${this.prefix}:claims`, { key, ttlMs, issuedAt }),
    );
  }

  async publish(message: string): Promise<void> {
    const text = this.subscribers.send(message);
    await this.send((client) => client.publish(`${this.prefix}:notices`, text));
  }

  subscribe(listener: (message: string) => void): Promise<() => Promise<void>> {
    return this.subscribers.add(listener);
  }

  private async switchConnections(action: 'open' | 'close'): Promise<void> {
    await Promise.all(
      Object.values(await this.getConnections()).map((connection) => connection[action]()),
    );
  }

  private readonly send: SendCommand = async (command, bytes) =>
    (await this.getConnections()).commands.send(command, bytes);

  private getConnections(): Promise<{ commands: RedisConnection; notices: RedisConnection }> {
    this.#connections ??= loadPeer('ioredis', 'createRedisStore()', () => import('ioredis')).then(
      ({ Redis }) => {
        const connection = this.#connection;
        const rules = failFast(this.timeoutMs);
        const create = (): Redis =>
          typeof connection === 'string'
            ? new Redis(connection, rules)
            : new Redis({ ...connection, ...rules });
        const subscriber = create().on('message', (_channel: string, text: string) =>
          this.subscribers.receive(text),
        );
        return {
          commands: new RedisConnection(
            create(),
            'approvals, rate limits and records',
            this.timeoutMs,
            (client) => markClaims(client, `${this.prefix}:claims`),
          ),
          notices: new RedisConnection(subscriber, 'change notices', this.timeoutMs, (client) =>
            client.subscribe(`${this.prefix}:notices`),
          ),
        };
      },
    );
    return this.#connections;
  }
}
