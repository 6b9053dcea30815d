import type { IRateLimiterOptions, RateLimiterAbstract } from 'rate-limiter-flexible';
import { loadPeer } from '../common/load-peer.js';
import type { McpRateLimit, McpRateLimiter, McpStore } from '../interfaces/store.interface.js';

type Library = typeof import('rate-limiter-flexible');

/** Fits one of rate-limiter-flexible's limiters to the store's interface. */
export async function adaptRateLimiter(
  { limit, windowMs }: McpRateLimit,
  create: (library: Library, options: IRateLimiterOptions) => RateLimiterAbstract,
): Promise<McpRateLimiter> {
  const library = await loadPeer(
    'rate-limiter-flexible',
    'The `rateLimit` option',
    () => import('rate-limiter-flexible'),
  );
  const limiter = create(library, { points: limit, duration: windowMs / 1000 });
  return {
    consume: (key, requests) =>
      limiter.consume(key, requests).then(
        () => 0,
        (refusal: unknown) => {
          if (refusal instanceof library.RateLimiterRes) return Math.max(refusal.msBeforeNext, 1);
          throw refusal;
        },
      ),
  };
}

export const createRateLimiter = (store: McpStore, limit: McpRateLimit): Promise<McpRateLimiter> =>
  store.createRateLimiter(limit);
