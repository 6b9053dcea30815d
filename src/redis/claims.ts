import type { Redis } from 'ioredis';

// One sorted set holds the claims, scored by their expiry. It also holds a marker named after the
// Redis server's run id, whose score is minus the time since which the set is complete. A flush or
// an eviction removes the marker along with the claims. A restored snapshot or a promoted replica
// may lack recent claims, and has the marker of another run.
const MARK = `
local mark = 'run:' .. string.match(redis.call('INFO', 'server'), 'run_id:(%w+)')
local since = redis.call('ZSCORE', KEYS[1], mark)
if not since then
  since = '-' .. ARGV[1]
  redis.call('ZREMRANGEBYSCORE', KEYS[1], '-inf', '(0')
  redis.call('ZADD', KEYS[1], since, mark)
end
`;
const CLAIM = `${MARK}
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
redis.call('ZREMRANGEBYSCORE', KEYS[1], 0, now)
if redis.call('ZSCORE', KEYS[1], ARGV[2]) then return 0 end
if tonumber(ARGV[4]) < -tonumber(since) then return -1 end
return redis.call('ZADD', KEYS[1], now + ARGV[3], ARGV[2])
`;

/** Adds the marker for this run of the Redis server, unless it is there already. */
export const markClaims = (client: Redis, set: string): Promise<unknown> =>
  client.eval(MARK, 1, set, Date.now());

export async function claimIn(
  client: Redis,
  set: string,
  { key, ttlMs, issuedAt }: { key: string; ttlMs: number; issuedAt: number },
): Promise<boolean> {
  const verdict = await client.eval(CLAIM, 1, set, Date.now(), `claim:${key}`, ttlMs, issuedAt);
  if (verdict === -1) {
    throw new Error(
      'Redis has restarted or lost its keys since, so it may have been used already.',
    );
  }
  return verdict === 1;
}
