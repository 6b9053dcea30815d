import { randomUUID } from 'node:crypto';
import type { SealedRecords } from '../store/sealed-records.js';

/**
 * Each `revoke()` stores a new random value, its mark. A sign-in copies the current mark, and is
 * valid only until the mark changes. So a revocation also reaches a sign-in that still waits at
 * consent, and a connection that the store no longer lists. Unlike a time, a mark does not depend
 * on the replicas' clocks.
 */
export class Revocations {
  /** A mark is kept for `ttlMs`. By then, everything that it revoked must have expired. */
  constructor(
    private readonly records: SealedRecords,
    private readonly ttlMs: number,
  ) {}

  /** The mark for all of a user's agents, or for the one with this id. */
  read(subject: string, agentId?: string): Promise<string | undefined> {
    return this.records.get('revocations', JSON.stringify([subject, agentId]));
  }

  revoke(subject: string, agentId?: string): Promise<void> {
    return this.records.set(
      'revocations',
      JSON.stringify([subject, agentId]),
      randomUUID(),
      this.ttlMs,
    );
  }

  /** `noted` is what `read()` gave at sign-in. */
  async isRevokedSince(
    noted: string | undefined,
    subject: string,
    agentId?: string,
  ): Promise<boolean> {
    const newest = await this.read(subject, agentId);
    return newest !== undefined && newest !== noted;
  }
}
