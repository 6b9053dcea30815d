// Node fires a longer timer at once.
const LONGEST_TIMER_MS = 2 ** 31 - 1;

interface Slot<T> {
  readonly value: T;
  readonly expiresAt: number;
  timer?: NodeJS.Timeout;
}

/** A map that frees each value when it expires, whether or not it is read again. */
export class ExpiringMap<T> {
  private readonly slots = new Map<string, Slot<T>>();

  constructor(private readonly onEmpty?: () => void) {}

  get(key: string): T | undefined {
    const slot = this.slots.get(key);
    return slot && slot.expiresAt > Date.now() ? slot.value : undefined;
  }

  keys(): string[] {
    return [...this.slots.keys()].filter((key) => this.get(key) !== undefined);
  }

  set(key: string, value: T, ttlMs: number): void {
    clearTimeout(this.slots.get(key)?.timer);
    const slot = { value, expiresAt: Date.now() + ttlMs };
    this.slots.set(key, slot);
    this.watch(key, slot);
  }

  delete(key: string): void {
    clearTimeout(this.slots.get(key)?.timer);
    if (this.slots.delete(key) && this.slots.size === 0) this.onEmpty?.();
  }

  private watch(key: string, slot: Slot<T>): void {
    slot.timer = setTimeout(
      () => (slot.expiresAt > Date.now() ? this.watch(key, slot) : this.delete(key)),
      Math.min(Math.max(slot.expiresAt - Date.now(), 0), LONGEST_TIMER_MS),
    ).unref();
  }
}
