import type { McpRecords } from '../interfaces/store.interface.js';
import type { Settings } from '../options/settings.js';
import { SealedRecords } from '../store/sealed-records.js';
import { UploadTickets, type Ticket } from './upload-tickets.js';

/** Room that a file holds under the caps, counted in the period in which it began to arrive. */
export interface Room {
  readonly account: string;
  readonly period: number;
  readonly size: number;
}

export interface StoredFile {
  readonly slot: string;
  readonly bytes: Buffer;
  readonly room: Room;
  readonly expires: number;
}

/** The caps, and the least that a file counts as, in multiples of `limits.maxBinaryBytes`. */
const SUBJECT_CAP = 5;
const TOTAL_CAP = 25;
const SMALLEST_FILE = 0.01;
/** A file waits this many times `confirmation.ttlMs`, so that it outlasts a question to the user. */
const PERIODS_KEPT = 2;
const FORMAT = 1;
const EVERYONE = 'all';

/** The files that wait for their call. A method rejects with `StoreUnavailableError`. */
export class UploadStore {
  readonly tickets: UploadTickets;
  private readonly records: SealedRecords;
  private readonly periodMs: number;
  private readonly maxBytes: number;

  constructor(records: McpRecords, settings: Settings) {
    this.tickets = new UploadTickets(settings);
    this.records = new SealedRecords(
      records,
      settings.confirmation.secret,
      `uploads:${settings.id}`,
    );
    this.periodMs = settings.confirmation.ttlMs;
    this.maxBytes = settings.limits.maxBinaryBytes;
  }

  /** Only one request gets `true`, until it calls `reopen`. */
  async open({ slot }: Ticket): Promise<boolean> {
    if ((await this.countUse(slot, 1)) === 1) return true;
    await this.countUse(slot, -1);
    return false;
  }

  async reopen({ slot }: Ticket): Promise<void> {
    await this.countUse(slot, -1);
  }

  /** Holds room before a byte is read, so that the caps bound files on their way too. */
  async reserve(account: string, bytes: number): Promise<Room | 'subject' | 'total'> {
    const room = {
      account,
      period: Math.floor(Date.now() / this.periodMs),
      size: this.sizeOf(bytes),
    };
    const [own, total] = await Promise.all([this.hold(account, room), this.hold(EVERYONE, room)]);
    const isOverOwn = own > SUBJECT_CAP * this.maxBytes;
    if (!isOverOwn && total <= TOTAL_CAP * this.maxBytes) return room;
    await this.release(room);
    return isOverOwn ? 'subject' : 'total';
  }

  /** Gives back the room that a file of unknown length did not need. */
  async shrink(room: Room, bytes: number): Promise<Room> {
    const size = this.sizeOf(bytes);
    if (size < room.size) await this.release({ ...room, size: room.size - size });
    return { ...room, size };
  }

  async release({ account, period, size }: Room): Promise<void> {
    await Promise.all([account, EVERYONE].map((one) => this.countBytes(one, period, -size)));
  }

  /** A new file, or one that a call has taken and not used up. It expires as its room does. */
  async put(file: Omit<StoredFile, 'expires'> & { expires?: number }): Promise<void> {
    const { slot, bytes, room } = file;
    const { expires = this.expiryOf(room) } = file;
    const head = Buffer.from(`${JSON.stringify({ format: FORMAT, room, expires })}\n`);
    const ttlMs = expires - Date.now();
    if (ttlMs > 0) await this.records.setBytes(slot, 'file', Buffer.concat([head, bytes]), ttlMs);
  }

  /** Takes the file out, so that two calls at once cannot both use it. */
  async take(slot: string): Promise<StoredFile | undefined> {
    const record = await this.records.takeBytes(slot, 'file');
    if (!record) return undefined;
    const end = record.indexOf('\n');
    const { format, room, expires } = JSON.parse(record.toString('utf8', 0, end));
    const isUsable = format === FORMAT && expires > Date.now();
    return isUsable ? { slot, room, expires, bytes: record.subarray(end + 1) } : undefined;
  }

  private expiryOf({ period }: Room): number {
    const lastCounted = (period + PERIODS_KEPT + 1) * this.periodMs;
    return Math.min(Date.now() + PERIODS_KEPT * this.periodMs, lastCounted);
  }

  private sizeOf(bytes: number): number {
    return Math.max(bytes, Math.ceil(this.maxBytes * SMALLEST_FILE));
  }

  /** Nothing tells when a file expires, so bytes are counted by period, and old periods drop out. */
  private async hold(account: string, { period, size }: Room): Promise<number> {
    const counts = await Promise.all(
      Array.from({ length: PERIODS_KEPT + 1 }, (_, age) =>
        this.countBytes(account, period - age, age === 0 ? size : 0),
      ),
    );
    return counts.reduce((sum, count) => sum + Math.max(count, 0), 0);
  }

  private countBytes(account: string, period: number, amount: number): Promise<number> {
    return this.records.add(
      `bytes:${account}:${period}`,
      amount,
      (PERIODS_KEPT + 2) * this.periodMs,
    );
  }

  // Twice the life of a URL, since the clocks of replicas differ.
  private countUse(slot: string, amount: number): Promise<number> {
    return this.records.add(`used:${slot}`, amount, 2 * this.periodMs);
  }
}
