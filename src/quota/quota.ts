import type { Cancellation } from '../common/cancellation.js';
import { within } from '../common/within.js';

/** Whose share a charge counts against. */
export interface Account {
  readonly id: string;
  /** For a caller who can make up ids: their address. All its accounts together get half the total. */
  readonly group?: string | undefined;
  /** For an account that stands for many people. Only the total holds for it. */
  readonly hasNoShare?: boolean;
}

/** Why a charge was refused: the caller has filled their own share, or all callers the total. */
export type Shortage = 'share' | 'total';

export interface QuotaRules {
  readonly total: number;
  readonly share: number;
  /**
   * Lets a caller who holds nothing else take one charge that is larger than their share. It counts
   * as at most this much, so that any request within the server's limits can be served.
   */
  readonly largest?: number;
  /** The last part of the total, which only callers who hold little may use. */
  readonly reserve?: number;
  /** A caller who has filled their share gives up their own oldest charge, and is not refused. */
  readonly replacesOwn?: boolean;
  /**
   * Which charge ends when the total is reached, of those that have an `evict` function. By default
   * it is the oldest of the caller who holds most. With this, it is the one unused for longest.
   */
  readonly evictsStalest?: boolean;
}

/** A caller "holds little" up to this part of their share. */
const LITTLE = 1 / 16;

/** Something that one caller makes the server hold, until `release()`. */
export class Charge {
  amount = 0;
  isReleased = false;

  constructor(
    private readonly quota: Quota,
    readonly account: Account,
    /** Frees what is held, when the quota needs the room for someone else. */
    public evict: (() => void) | undefined,
  ) {}

  /** Changes the amount if it fits. Otherwise it changes nothing, and says why. */
  resize(amount: number): Shortage | undefined {
    return this.quota.resize(this, amount);
  }

  /** For what is held already, and so cannot be refused. */
  force(amount: number): void {
    if (this.resize(amount)) this.quota.record(this, amount);
  }

  /** Makes it the last to be evicted. */
  touch(): void {
    this.quota.record(this, this.amount);
  }

  /** Calling it again does nothing, and neither does any other method afterwards. */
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
 * The library's one way to share something out: bytes, tasks, streams or sessions. Each caller may
 * hold up to a share, and all of them together up to a total.
 */
export class Quota {
  used = 0;
  /** By the id, or the group, of an account. */
  private readonly held = new Map<string, number>();
  /** The least recently used first. */
  private readonly evictable = new Set<Charge>();
  /** The smallest first, so that a small request never waits behind a large one. */
  private readonly waiters: Waiter[] = [];

  constructor(readonly rules: QuotaRules) {}

  /** A charge of nothing yet. */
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
    const passes = (holder: string, limit: number): boolean => {
      const beside = this.heldBy(holder) - charge.amount;
      return beside + amount > limit && (beside > 0 || largest === undefined);
    };
    if (!charge.account.hasNoShare && passes(id, share)) return 'share';
    if (group !== undefined && passes(group, Math.max(share, total / 2))) return 'share';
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
      // Ending a small one would free nearly nothing.
      const worthwhile = this.used / this.evictable.size / 2;
      return candidates.find((other) => other.amount >= worthwhile) ?? candidates[0];
    }
    const holdingOf = ({ account }: Charge): number => this.heldBy(account.id);
    const most = candidates.reduce((largest, other) => Math.max(largest, holdingOf(other)), 0);
    // Nobody gives way to a caller who would then hold more than they do.
    if (most < holdingOf(charge) - charge.amount + amount) return own;
    return candidates.find((other) => holdingOf(other) === most);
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
