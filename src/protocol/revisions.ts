import { Failure, INVALID_REQUEST } from '../common/failure.js';
import { REPEATED_ID, listRequestIds } from './request-ids.js';

/** The first revision in which each request stands alone, with no `initialize`. */
export const MODERN_REVISION = '2026-07-28';
const LAST_REVISION_WITH_BATCHES = '2025-03-26';

/**
 * Refuses a batch with repeated ids, or on a revision that has no batches but where the SDK takes
 * them.
 */
export function refuseBatch(body: unknown, revision: string | undefined): Failure | undefined {
  if (!Array.isArray(body)) return undefined;
  if (revision !== undefined && revision > LAST_REVISION_WITH_BATCHES) {
    return Failure.refusal(
      400,
      `Revisions after ${LAST_REVISION_WITH_BATCHES} have no batches. Send one message at a time.`,
      { code: INVALID_REQUEST },
    );
  }
  const ids = listRequestIds(body);
  return new Set(ids).size < ids.length ? REPEATED_ID : undefined;
}
