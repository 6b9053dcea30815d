import { createHash } from 'node:crypto';

/** Seeded random choices. The same labels give the same ones, on any machine. */
export class Dice {
  constructor(...labels) {
    this.state = createHash('sha256').update(labels.join(':')).digest().readUInt32BE(0);
  }

  /** Mulberry32. */
  next() {
    let bits = (this.state = (this.state + 0x6d2b79f5) | 0);
    bits = Math.imul(bits ^ (bits >>> 15), bits | 1);
    bits ^= bits + Math.imul(bits ^ (bits >>> 7), bits | 61);
    return ((bits ^ (bits >>> 14)) >>> 0) / 2 ** 32;
  }

  chance = (share) => this.next() < share;
  int = (from, to) => from + Math.floor(this.next() * (to - from + 1));
  pick = (list) => list[this.int(0, list.length - 1)];
  times = (from, to, make) => Array.from({ length: this.int(from, to) }, (_, index) => make(index));

  /** Distinct elements of the list. */
  some(list, from, to) {
    const left = [...list];
    return this.times(from, to, () => left.splice(this.int(0, left.length - 1), 1)[0]);
  }
}
