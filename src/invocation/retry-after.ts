import type { Failure } from '../common/failure.js';

/** Also after `Retry-After: 0`, so that a limiter is never asked in a tight loop. */
const MIN_WAIT_MS = 100;

/** The longest wait that a failure's headers ask for. A named throttler sends `Retry-After-<name>`. */
export function readRetryAfterMs({ error, refusal }: Failure): number | undefined {
  const waits = Object.entries(refusal?.headers ?? error.headers ?? {})
    .filter(([name]) => name.includes('retry-after'))
    .map(([name, value]) => toMilliseconds(value, name.endsWith('-ms') ? 1 : 1000))
    .filter(Number.isFinite);
  return waits.length > 0 ? Math.max(MIN_WAIT_MS, ...waits) : undefined;
}

/** The value is an amount of time or an HTTP date. */
const toMilliseconds = (value: string, unitMs: number): number =>
  /^[\d.]+$/.test(value) ? Number(value) * unitMs : Date.parse(value) - Date.now();
