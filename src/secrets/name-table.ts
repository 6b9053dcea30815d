import { decodeString } from '../json/json-part.js';
import { skipString } from '../json/skip.js';
import type { Masking } from './masking.js';
import {
  classifySecretKey,
  isErrorKey,
  isSecretFlag,
  isShortPassword,
  isPairName,
  isPairValue,
  type Secrecy,
} from './secret-names.js';

/** What a key, or a string that may name a setting, means for masking. */
export interface Name {
  readonly text: string;
  readonly secrecy: Secrecy | undefined;
  readonly isPairName: boolean;
  readonly isPairValue: boolean;
  readonly isSecretFlag: boolean;
  readonly isShortPassword: boolean;
  readonly isErrorKey: boolean;
  readonly mayBeHidden: boolean;
  /** Where it was first read, with its quotes. */
  readonly start: number;
  readonly length: number;
  /** The key that came after this one the last time. */
  follower: Name | undefined;
}

/** A power of two. Of two names that share a slot, the later one takes it. */
const SLOTS = 256;

/** The rows of a list repeat the same few keys, so each is decoded and classified only once. */
export class NameTable {
  private readonly slots: (Name | undefined)[] = [];
  private lastKey: Name | undefined;

  constructor(
    private readonly json: Buffer,
    private readonly masking: Masking,
  ) {}

  /** Rows also keep their keys in one order, so the next key is usually known before it is read. */
  readKey(start: number): Name {
    const { lastKey } = this;
    const expected = lastKey?.follower;
    if (expected !== undefined && this.isAt(expected, start)) return (this.lastKey = expected);
    const key = this.read(start);
    if (lastKey) lastKey.follower = key;
    return (this.lastKey = key);
  }

  /** Reads the string whose opening quote is at `start`. */
  read(start: number): Name {
    const { json } = this;
    const end = skipString(json, start);
    const length = end - start;
    const hash =
      length * 31 + json[start + 1]! * 17 + json[start + (length >> 1)]! * 7 + json[end - 2]!;
    const slot = hash & (SLOTS - 1);
    const known = this.slots[slot];
    if (known !== undefined && this.isAt(known, start)) return known;
    return (this.slots[slot] = this.classify(start, end));
  }

  private isAt({ start: earlier, length }: Name, start: number): boolean {
    const { json } = this;
    let at = 1;
    while (at < length && json[earlier + at] === json[start + at]) at++;
    return at === length;
  }

  private classify(start: number, end: number): Name {
    const text = decodeString(this.json.toString('utf8', start, end));
    return {
      text,
      secrecy: classifySecretKey(text),
      isPairName: isPairName(text),
      isPairValue: isPairValue(text),
      isSecretFlag: isSecretFlag(text),
      isShortPassword: isShortPassword(text),
      isErrorKey: isErrorKey(text),
      mayBeHidden: this.masking.mayHide(text),
      start,
      length: end - start,
      follower: undefined,
    };
  }
}
