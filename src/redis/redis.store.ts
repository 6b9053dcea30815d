import { randomUUID } from 'node:crypto';
import { Redis, type RedisOptions } from 'ioredis';
import { ConfigurationError } from '../common/configuration.error.js';
import { isRecord } from '../common/is-record.js';
import { loadPeer } from '../common/load-peer.js';
import type { McpRateLimit, McpRateLimiter, McpStore } from '../interfaces/store.interface.js';
import { checkOptions, count, rule, text } from '../options/check-options.js';
import { createRateLimiter } from '../store/rate-limiter.js';
import { claimIn, markClaims } from './claims.js';
import { failFast, Link } from './link.js';

interface RedisStoreOptions {
  /** Starts every key and channel. Apps that share a Redis each need their own. @default 'mcp' */
  prefix?: string;
  /** How long Redis has to answer a command. @default 500 */
  timeoutMs?: number;
}

// During a rolling deploy, replicas of two releases share the keys.
const FORMAT_VERSION = 1;

// The library's own script counts whole seconds. This one reads the duration as milliseconds.
const COUNT = `
redis.call('SET', KEYS[1], 0, 'PX', ARGV[2], 'NX')
return { redis.call('INCRBY', KEYS[1], ARGV[1]), redis.call('PTTL', KEYS[1]) }
`;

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
  // Private in earnest, so that logging the module's options does not print the password.
  readonly #connection: string | RedisOptions;
  #links: Promise<{ commands: Link; notices: Link }> | undefined;
  private readonly sender = `${randomUUID()} `;
  private readonly subscriptions = new Set<{ listener: (message: string) => void }>();
  private switching: Promise<unknown> = Promise.resolve();

  constructor(
    connection: string | RedisOptions,
    private readonly prefix: string,
    private readonly timeoutMs: number,
  ) {
    this.#connection = connection;
  }

  async claim(key: string, ttlMs: number, issuedAt: number): Promise<boolean> {
    return claimIn(await this.readyClient(), `${this.prefix}:claims`, { key, ttlMs, issuedAt });
  }

  async createRateLimiter(limit: McpRateLimit): Promise<McpRateLimiter> {
    const { commands } = await this.links();
    return createRateLimiter(
      limit,
      (library, options) =>
        new library.RateLimiterRedis({
          ...options,
          duration: limit.windowMs,
          customIncrTtlLuaScript: COUNT,
          keyPrefix: `${this.prefix}:rate`,
          storeClient: commands.client,
          rejectIfRedisNotReady: true,
          insuranceLimiter: new library.RateLimiterMemory(options),
        }),
    );
  }

  // This replica's own clients hear of a change even while Redis is down.
  async publish(message: string): Promise<void> {
    this.deliver(message);
    await (await this.readyClient()).publish(`${this.prefix}:notices`, this.sender + message);
  }

  // Each server subscribes once, so the first opens the connections and the last closes them.
  async subscribe(listener: (message: string) => void): Promise<() => Promise<void>> {
    const links = Object.values(await this.links());
    const turn = (action: 'open' | 'close'): Promise<unknown> =>
      (this.switching = this.switching.then(() => Promise.all(links.map((one) => one[action]()))));

    const subscription = { listener };
    this.subscriptions.add(subscription);
    await (this.subscriptions.size === 1 ? turn('open') : this.switching);
    return async () => {
      if (this.subscriptions.delete(subscription) && this.subscriptions.size === 0)
        await turn('close');
    };
  }

  private deliver(message: string): void {
    for (const { listener } of this.subscriptions) listener(message);
  }

  private async readyClient(): Promise<Redis> {
    const { client } = (await this.links()).commands;
    if (client.status !== 'ready') throw new Error('Redis is not connected.');
    return client;
  }

  private links(): Promise<{ commands: Link; notices: Link }> {
    this.#links ??= loadPeer('ioredis', 'createRedisStore()', () => import('ioredis')).then(
      ({ Redis }) => {
        const connection = this.#connection;
        const rules = failFast(this.timeoutMs);
        const create = (): Redis =>
          typeof connection === 'string'
            ? new Redis(connection, rules)
            : new Redis({ ...connection, ...rules });
        const subscriber = create().on('message', (_channel: string, text: string) => {
          if (!text.startsWith(this.sender)) this.deliver(text.slice(this.sender.length));
        });
        return {
          commands: new Link(create(), 'approvals and rate limits', (client) =>
            markClaims(client, `${this.prefix}:claims`),
          ),
          notices: new Link(subscriber, 'change notices', (client) =>
            client.subscribe(`${this.prefix}:notices`),
          ),
        };
      },
    );
    return this.#links;
  }
}
