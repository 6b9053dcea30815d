import { randomUUID } from 'node:crypto';
import type { SealedRecords } from '../store/sealed-records.js';

/**
 * Each `revoke()` leaves a new random mark. A sign-in notes the mark that it found, and holds only
 * while that is the newest. So a revocation also reaches a sign-in that still waits at consent, and
 * a connection that the store no longer lists. A mark, unlike a time, needs no clocks to agree.
 */
export class Revocations {
  /** `ttlMs` is the longest that anything issued before a mark can go unused. */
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

  async isRevokedSince(
    noted: string | undefined,
    subject: string,
    agentId?: string,
  ): Promise<boolean> {
    const newest = await this.read(subject, agentId);
    return newest !== undefined && newest !== noted;
  }
}
