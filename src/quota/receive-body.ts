import type { Readable } from 'node:stream';
import { stopTimer } from '../common/within.js';
import type { Settings } from '../options/settings.js';

const MIN_IDLE_MS = 1000;
const MAX_IDLE_MS = 10_000;
const MAX_TOTAL_MS = 5 * 60_000;

/** How long a body may pause: `limits.timeoutMs`, clamped to between one and ten seconds. */
export const idleLimitMs = ({ timeoutMs }: Settings['limits']): number =>
  Math.min(Math.max(timeoutMs, MIN_IDLE_MS), MAX_IDLE_MS);

/**
 * Passes a request's chunks to `take` until the body ends, breaks off or is too slow. We keep our
 * own timer because Fastify turns Node's off, and Node's lets a silent sender stay five minutes.
 */
export function receiveBody(
  stream: Readable,
  idleMs: number,
  take: (chunk: Buffer) => void,
): Promise<'ended' | 'stalled' | 'broken'> {
  return new Promise((resolve) => {
    const deadline = performance.now() + MAX_TOTAL_MS;
    const stop = (outcome: 'ended' | 'stalled' | 'broken'): void => {
      stopTimer(idle);
      // The body may be replayed for the app's middleware.
      stream.off('data', onData);
      resolve(outcome);
    };
    const onData = (chunk: Buffer): void => {
      if (performance.now() > deadline) return stop('stalled');
      clearImmediate(lastChance);
      idle.refresh();
      take(chunk);
    };
    // After a busy period, timers fire before I/O is read. Let a chunk that has already arrived win.
    let lastChance: NodeJS.Immediate | undefined;
    const idle = setTimeout(() => (lastChance = setImmediate(stop, 'stalled')), idleMs).unref();
    stream.on('data', onData);
    stream.once('end', () => stop('ended')).on('error', () => stop('broken'));
  });
}
