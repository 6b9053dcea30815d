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

/** One charge in the store. Each field must be URL-safe, with no dot, and not identify a caller. */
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
 * A `Quota` shared by all replicas. Each charge is its own expiring record, not part of a counter,
 * so a repeated write counts once and a crashed replica leaks nothing. Methods may reject with
 * `StoreUnavailableError`.
 */
export class SharedQuota {
  /** For each ledger (a group of records), the last charge that this process has queued. */
  private readonly turns = new Map<string, Promise<unknown>>();

  constructor(
    private readonly records: McpRecords,
    private readonly purpose: string,
    private readonly rules: QuotaRules,
  ) {}

  /**
   * Adds a charge, or returns why it does not fit. Older charges are evicted only if `evict` is
   * given.
   */
  charge(
    charge: SharedCharge,
    ttlMs: number,
    evict?: (id: string) => Promise<unknown>,
  ): Promise<Shortage | undefined> {
    // Charge one at a time, so that only other replicas can race us for the remaining space.
    const ledger = this.ledgerFor(charge);
    const run = (): Promise<Shortage | undefined> => this.chargeNow(charge, ttlMs, evict);
    const turn = (this.turns.get(ledger) ?? Promise.resolve()).then(run, (error: unknown) => {
      // Fail with the previous charge. Otherwise each would wait out the same outage in turn.
      throw error;
    });
    const forget = (): unknown => this.turns.get(ledger) === turn && this.turns.delete(ledger);
    this.turns.set(ledger, turn);
    turn.then(forget, forget);
    return turn;
  }

  /** Writes a charge, or extends its life. */
  renew(charge: SharedCharge, ttlMs: number): Promise<void> {
    const wholeMs = Math.max(Math.ceil(ttlMs), 1);
    return askStore(() =>
      this.records.set(this.ledgerFor(charge), toKey(charge), NOTHING, wholeMs),
    );
  }

  async release(charge: SharedCharge): Promise<void> {
    await askStore(() => this.records.take(this.ledgerFor(charge), toKey(charge)));
  }

  /**
   * Writes the charge and then checks again, so that two replicas cannot both take the last space.
   */
  private async chargeNow(
    charge: SharedCharge,
    ttlMs: number,
    evict: ((id: string) => Promise<unknown>) | undefined,
  ): Promise<Shortage | undefined> {
    for (let attempt = 1; ; attempt++) {
      const before = await this.planEvictions(charge, Boolean(evict));

      if (typeof before === 'string') return before;
      await this.renew(charge, ttlMs);
      const after = await this.planEvictions(charge, Boolean(evict));
      if (typeof after !== 'string') {
        await Promise.all(after.map((old) => evict!(old.id).then(() => this.release(old))));
        return undefined;
      }
      await this.release(charge);
      if (attempt === MAX_ATTEMPTS) return after;
      await sleep(Math.random() * MAX_PAUSE_MS);
    }
  }

  /** Returns the charges to evict so that this one fits, or the reason why it cannot. */
  private async planEvictions(
    charge: SharedCharge,
    canEvict: boolean,
  ): Promise<SharedCharge[] | Shortage> {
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

  /**
   * The group of records that holds a charge. With no total, each account has its own small group.
   */
  private ledgerFor({ account }: SharedCharge): string {
    const scope = this.rules.total === Infinity ? account : 'all';
    return `quota:${FORMAT_VERSION}:${hashText(this.purpose)}:${scope}`;
  }
}

/**
 * The limits for stored files, and the least that one counts as, in multiples of `maxBinaryBytes`.
 */
const FILES = { share: 5, total: 25, smallest: 0.01 };

/** The quota for files kept briefly in the store. A caller's new file evicts their oldest. */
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
