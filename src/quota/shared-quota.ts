import { setTimeout as sleep } from 'node:timers/promises';
import type { McpRecords } from '../interfaces/store.interface.js';
import type { Settings } from '../options/settings.js';
import { hashText } from '../store/keys.js';
import { askStore } from '../store/store-unavailable.error.js';
import { Quota, type QuotaRules, type Shortage } from './quota.js';

const FORMAT_VERSION = 1;
const NOTHING = new Uint8Array(1);
const MAX_ATTEMPTS = 5;
const MAX_PAUSE_MS = 50;

/** One charge in the store. Its parts are URL-safe text with no dot, and tell nothing of a caller. */
export interface SharedCharge {
  /** Orders the charges, the oldest first. */
  readonly since: number;
  readonly account: string;
  readonly id: string;
  readonly amount: number;
}

const toKey = ({ since, account, id, amount }: SharedCharge): string =>
  [since, account, id, amount].join('.');

function fromKey(key: string): SharedCharge {
  const [since, account, id, amount] = key.split('.');
  return { since: Number(since), account: account!, id: id!, amount: Number(amount) };
}

/**
 * A `Quota` that all replicas share. Each charge is a record of its own that expires, and not a
 * part of a counter. So a write that is repeated counts once, and a replica that dies leaks nothing.
 * A method rejects with `StoreUnavailableError`.
 */
export class SharedQuota {
  /** The last charge that is under way in this process, for each ledger. */
  private readonly turns = new Map<string, Promise<unknown>>();

  constructor(
    private readonly records: McpRecords,
    private readonly purpose: string,
    private readonly rules: QuotaRules,
  ) {}

  /** `evict` frees what another charge stands for. Without it, no charge gives way. */
  charge(
    charge: SharedCharge,
    ttlMs: number,
    evict?: (id: string) => Promise<unknown>,
  ): Promise<Shortage | undefined> {
    // One at a time, so that only other replicas can race for the last room.
    const ledger = this.ledgerFor(charge);
    const run = (): Promise<Shortage | undefined> => this.chargeNow(charge, ttlMs, evict);
    const turn = (this.turns.get(ledger) ?? Promise.resolve()).then(run, (error: unknown) => {
      // Each would wait out the same outage in turn.
      throw error;
    });
    const forget = (): unknown => this.turns.get(ledger) === turn && this.turns.delete(ledger);
    this.turns.set(ledger, turn);
    turn.then(forget, forget);
    return turn;
  }

  /** Keeps a charge for longer. */
  renew(charge: SharedCharge, ttlMs: number): Promise<void> {
    const wholeMs = Math.max(Math.ceil(ttlMs), 1);
    return askStore(() =>
      this.records.set(this.ledgerFor(charge), toKey(charge), NOTHING, wholeMs),
    );
  }

  async release(charge: SharedCharge): Promise<void> {
    await askStore(() => this.records.take(this.ledgerFor(charge), toKey(charge)));
  }

  /** Writes the charge and then looks again, so that two replicas cannot both take the last room. */
  private async chargeNow(
    charge: SharedCharge,
    ttlMs: number,
    evict: ((id: string) => Promise<unknown>) | undefined,
  ): Promise<Shortage | undefined> {
    for (let attempt = 1; ; attempt++) {
      const before = await this.judge(charge, Boolean(evict));

      if (typeof before === 'string') return before;
      await this.renew(charge, ttlMs);
      const after = await this.judge(charge, Boolean(evict));
      if (typeof after !== 'string') {
        await Promise.all(after.map((old) => evict!(old.id).then(() => this.release(old))));
        return undefined;
      }
      await this.release(charge);
      if (attempt === MAX_ATTEMPTS) return after;
      await sleep(Math.random() * MAX_PAUSE_MS);
    }
  }

  /** The charges that must give way to this one, or why it does not fit. */
  private async judge(charge: SharedCharge, canEvict: boolean): Promise<SharedCharge[] | Shortage> {
    const keys = await askStore(() => this.records.list(this.ledgerFor(charge)));
    const others = keys.map(fromKey).filter(({ id }) => id !== charge.id);
    const quota = new Quota(this.rules);
    const evicted: SharedCharge[] = [];
    for (const other of others.sort((a, b) => a.since - b.since)) {
      const evict = canEvict ? () => void evicted.push(other) : undefined;
      quota.record(quota.open({ id: other.account }, evict), other.amount);
    }
    return quota.open({ id: charge.account }).resize(charge.amount) ?? evicted;
  }

  /** With no total to hold to, each account has a short ledger of its own. */
  private ledgerFor({ account }: SharedCharge): string {
    const whose = this.rules.total === Infinity ? account : 'all';
    return `quota:${FORMAT_VERSION}:${hashText(this.purpose)}:${whose}`;
  }
}

/** The caps on stored files, and the least that one counts as, in multiples of `maxBinaryBytes`. */
const FILES = { share: 5, total: 25, smallest: 0.01 };

/** For files that wait in the store for a short time. A caller's oldest gives way to their next. */
export class FileQuota extends SharedQuota {
  private readonly smallest: number;

  constructor(records: McpRecords, purpose: string, { maxBinaryBytes }: Settings['limits']) {
    const [share, total] = [FILES.share * maxBinaryBytes, FILES.total * maxBinaryBytes];
    super(records, purpose, { share, total, replacesOwn: true });
    this.smallest = Math.ceil(FILES.smallest * maxBinaryBytes);
  }

  amountFor(bytes: number): number {
    return Math.max(bytes, this.smallest);
  }
}
