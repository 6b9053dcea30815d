import type { Cancellation } from '../common/cancellation.js';
import { within } from '../common/within.js';

/** The caller whose share a charge counts against. */
export interface Account {
  readonly id: string;
  /** The network address of a caller who could invent ids. One group may use half of the total. */
  readonly group?: string | undefined;
  /** Set for an account that many people share. Only the total applies to it. */
  readonly hasNoShare?: boolean;
}

/** Why a charge was refused: the caller's own share is used up, or the total for all callers is. */
export type Shortage = 'share' | 'total';

export interface QuotaRules {
  readonly total: number;
  readonly share: number;
  /**
   * Lets a caller who holds nothing else take one charge that is larger than their share. It counts
   * as at most this much, so that any request within the server's limits can be served.
   */
  readonly largest?: number;
  /** The last part of the total, kept for callers who hold little (see `LITTLE`). */
  readonly reserve?: number;
  /** When a caller's share is full, evict their oldest charge instead of refusing the new one. */
  readonly replacesOwn?: boolean;
  /**
   * Chooses which evictable charge ends when the total is reached. By default it is the oldest
   * charge of the caller who holds the most. With this set, it is the least recently used.
   */
  readonly evictsStalest?: boolean;
}

/** The fraction of a share up to which a caller may use the reserve. */
const LITTLE = 1 / 16;

/** An amount that one caller holds in a quota, until `release()`. */
export class Charge {
  amount = 0;
  isReleased = false;

  constructor(
    private readonly quota: Quota,
    readonly account: Account,
    /** Frees what is held, when the quota evicts this charge. Without it, it is never evicted. */
    public evict: (() => void) | undefined,
  ) {}

  /** Changes the amount if it fits. Otherwise it changes nothing, and returns the reason. */
  resize(amount: number): Shortage | undefined {
    return this.quota.resize(this, amount);
  }

  /** Sets the amount even if it does not fit, for memory that is already in use. */
  force(amount: number): void {
    if (this.resize(amount)) this.quota.record(this, amount);
  }

  /** Makes it the last to be evicted. */
  touch(): void {
    this.quota.record(this, this.amount);
  }

  /** Frees the amount. After this, every method of the charge does nothing. */
  release(): void {
    this.quota.record(this, 0);
    this.isReleased = true;
    this.evict = undefined;
  }
}

interface Waiter {
  readonly charge: Charge;
  readonly amount: number;
  readonly wake: () => void;
}

/**
 * Divides a resource among callers: bytes, tasks, streams or sessions. Each caller may hold up to a
 * share, and all of them together up to a total.
 */
export class Quota {
  used = 0;
  /** The amount held, by account id and by group. */
  private readonly held = new Map<string, number>();
  /** The least recently used first. */
  private readonly evictable = new Set<Charge>();
  /** The smallest first, so that a small request never waits behind a large one. */
  private readonly waiters: Waiter[] = [];

  constructor(readonly rules: QuotaRules) {}

  /** Creates a charge of zero, to be resized later. */
  open(account: Account, evict?: () => void): Charge {
    return new Charge(this, account, evict);
  }

  charge(account: Account, amount: number, evict?: () => void): Charge | Shortage {
    const charge = this.open(account, evict);
    return charge.resize(amount) ?? charge;
  }

  /** Like `charge`, but waits for room until the timeout or the cancellation. */
  async waitFor(
    account: Account,
    amount: number,
    timeoutMs: number,
    cancellation?: Cancellation,
  ): Promise<Charge | Shortage> {
    const charge = this.open(account);
    if (!charge.resize(amount)) return charge;
    let waiter!: Waiter;
    const woken = new Promise<void>((wake) => (waiter = { charge, amount, wake }));
    const place = this.waiters.findLastIndex((other) => other.amount <= amount) + 1;
    this.waiters.splice(place, 0, waiter);
    await within(timeoutMs, woken, cancellation);
    if (charge.amount > 0) return charge;
    this.waiters.splice(this.waiters.indexOf(waiter), 1);
    return charge.resize(amount) ?? charge;
  }

  heldBy(id: string): number {
    return this.held.get(id) ?? 0;
  }

  /** @internal For `Charge`. */
  resize(charge: Charge, wanted: number): Shortage | undefined {
    const amount = this.countedAs(wanted);
    while (amount > charge.amount && !charge.isReleased) {
      const shortage = this.findShortage(charge, amount);
      if (!shortage) break;
      const victim = this.findVictim(charge, amount, shortage);
      if (!victim) return shortage;
      const { evict } = victim;
      victim.release();
      evict!();
    }
    this.record(charge, amount);
    return undefined;
  }

  /** @internal For `Charge`. Sets its amount with no check. */
  record(charge: Charge, wanted: number): void {
    if (charge.isReleased) return;
    const change = this.countedAs(wanted) - charge.amount;
    charge.amount += change;
    this.used += change;
    this.addTo(charge.account.id, change);
    if (charge.account.group !== undefined) this.addTo(charge.account.group, change);
    if (charge.evict) {
      this.evictable.delete(charge);
      if (charge.amount > 0) this.evictable.add(charge);
    }
    if (change < 0 && this.waiters.length > 0) this.wakeWaiters();
  }

  private countedAs(amount: number): number {
    return Math.ceil(Math.min(amount, this.rules.largest ?? Infinity));
  }

  private addTo(id: string, change: number): void {
    const held = this.heldBy(id) + change;
    if (held > 0) this.held.set(id, held);
    else this.held.delete(id);
  }

  private findShortage(charge: Charge, amount: number): Shortage | undefined {
    const { total, share, largest, reserve = 0 } = this.rules;
    const { id, group } = charge.account;
    const exceeds = (holder: string, limit: number): boolean => {
      const otherCharges = this.heldBy(holder) - charge.amount;
      return otherCharges + amount > limit && (otherCharges > 0 || largest === undefined);
    };
    if (!charge.account.hasNoShare && exceeds(id, share)) return 'share';
    if (group !== undefined && exceeds(group, Math.max(share, total / 2))) return 'share';
    const growth = amount - charge.amount;
    const holdsLittle = this.heldBy(id) + growth <= share * LITTLE;
    return this.used + growth > (holdsLittle ? total : total - reserve) ? 'total' : undefined;
  }

  private findVictim(charge: Charge, amount: number, shortage: Shortage): Charge | undefined {
    const { replacesOwn, evictsStalest } = this.rules;
    const candidates = [...this.evictable].filter((other) => other !== charge);
    const own = replacesOwn
      ? candidates.find(({ account }) => account.id === charge.account.id)
      : undefined;
    if (shortage === 'share') return own;
    if (evictsStalest) {
      // Skip charges under half the average size: evicting one would free almost nothing.
      const worthwhile = this.used / this.evictable.size / 2;
      return candidates.find((other) => other.amount >= worthwhile) ?? candidates[0];
    }
    const amountHeld = ({ account }: Charge): number => this.heldBy(account.id);
    const most = candidates.reduce((largest, other) => Math.max(largest, amountHeld(other)), 0);
    // Never evict from another caller if the new one would then hold more than they do.
    if (most < amountHeld(charge) - charge.amount + amount) return own;
    return candidates.find((other) => amountHeld(other) === most);
  }

  private wakeWaiters(): void {
    for (const waiter of this.waiters.splice(0)) {
      const { charge, amount, wake } = waiter;
      if (this.findShortage(charge, this.countedAs(amount))) this.waiters.push(waiter);
      else {
        this.record(charge, amount);
        wake();
      }
    }
  }
}
