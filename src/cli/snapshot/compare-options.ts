import type { ExposureOptions } from '../report.interface.js';
import { describeChange, isSame, pairByKey, without } from './differences.js';
import type { Effect, Finding } from './snapshot.interface.js';

/** Taking an item from these lists, or switching these off, lets agents see or do more. */
const PROTECTIONS = new Set([
  'hide',
  'dropHeaders',
  'readOnly',
  'allowedHosts',
  'rateLimit',
  'appMiddleware',
  'failedIf',
]);
/** Changing these does not change what agents may see or do. */
const NEUTRAL = new Set(['paging', 'sessions']);

/** A change of any other option may widen what agents get, unless it only takes something away. */
function judgeChange(name: string, before: unknown, after: unknown): Effect {
  if (NEUTRAL.has(name)) return 'other';
  if (name === 'redactErrors') return after === undefined ? 'other' : 'widens';
  const [more, less] = PROTECTIONS.has(name) ? [before, after] : [after, before];
  const hasExtra =
    Array.isArray(more) && Array.isArray(less) ? without(more, less).length > 0 : Boolean(more);
  return hasExtra ? 'widens' : 'breaks';
}

export function compareOptions(before: unknown, after: unknown): Finding[] {
  return pairByKey((before ?? {}) as ExposureOptions, (after ?? {}) as ExposureOptions)
    .filter(([, was, is]) => !isSame(was, is))
    .map(([name, was, is]) => [judgeChange(name, was, is), describeChange(`\`${name}\``, was, is)]);
}
