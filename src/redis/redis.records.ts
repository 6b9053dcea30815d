import type { Redis } from 'ioredis';
import type { McpRecords } from '../interfaces/store.interface.js';

// Each record is its own Redis key. A sorted set lists a group's keys, scored by their expiry, and
// expires with the last of them.
const NOW = `
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
`;
const TIDY_GROUP = `
redis.call('ZREMRANGEBYSCORE', KEYS[2], '-inf', now)
local last = redis.call('ZRANGE', KEYS[2], -1, -1, 'WITHSCORES')[2]
if last then redis.call('PEXPIREAT', KEYS[2], last) end
`;
const SET = `${NOW}
redis.call('SET', KEYS[1], ARGV[2], 'PX', ARGV[3])
redis.call('ZADD', KEYS[2], now + ARGV[3], ARGV[1])
${TIDY_GROUP}`;
const TAKE = `${NOW}
local bytes = redis.call('GET', KEYS[1])
redis.call('DEL', KEYS[1])
redis.call('ZREM', KEYS[2], ARGV[1])
${TIDY_GROUP}
return bytes
`;
const LIST = `${NOW}
return redis.call('ZRANGEBYSCORE', KEYS[1], now + 1, '+inf')
`;

/** Adds `ARGV[1]` to a counter that lasts `ARGV[2]` ms, and returns the total. */
const COUNT = `
redis.call('SET', KEYS[1], 0, 'PX', ARGV[2], 'NX')
return redis.call('INCRBY', KEYS[1], ARGV[1])
`;

/** Sends one command, whose value has this many bytes. */
export type SendCommand = <T>(command: (client: Redis) => Promise<T>, bytes?: number) => Promise<T>;

export class RedisRecords implements McpRecords {
  constructor(
    private readonly send: SendCommand,
    private readonly prefix: string,
  ) {}

  async get(group: string, key: string): Promise<Uint8Array | undefined> {
    return (await this.send((client) => client.getBuffer(this.recordKey(group, key)))) ?? undefined;
  }

  async set(group: string, key: string, bytes: Uint8Array, ttlMs: number): Promise<void> {
    // ioredis sends any other Uint8Array as text.
    const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
    await this.change(SET, group, key, buffer, ttlMs);
  }

  async list(group: string): Promise<string[]> {
    return (await this.send((client) => client.eval(LIST, 1, this.groupKey(group)))) as string[];
  }

  async take(group: string, key: string): Promise<Uint8Array | undefined> {
    return ((await this.change(TAKE, group, key)) as Buffer | null) ?? undefined;
  }

  async add(counter: string, amount: number, ttlMs: number): Promise<number> {
    // Format `v1` keeps rate counts under a prefix of their own.
    const name = `${this.prefix}:${counter.startsWith('rate:') ? '' : 'counter:'}${counter}`;
    return (await this.send((client) => client.eval(COUNT, 1, name, amount, ttlMs))) as number;
  }

  private async change(
    script: string,
    group: string,
    key: string,
    ...values: [] | [value: Buffer, ttlMs: number]
  ): Promise<unknown> {
    const keys = [this.recordKey(group, key), this.groupKey(group)];
    const args = [script, 2, ...keys, key, ...values];
    return this.send((client) => client.callBuffer('eval', args), values[0]?.length);
  }

  // The length tells where the group ends, as both names may hold colons.
  private recordKey(group: string, key: string): string {
    return `${this.prefix}:record:${group.length}:${group}:${key}`;
  }

  private groupKey(group: string): string {
    return `${this.prefix}:group:${group}`;
  }
}
