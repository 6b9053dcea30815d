import type { McpRecords } from '../interfaces/store.interface.js';
import type { Settings } from '../options/settings.js';
import type { Shortage } from '../quota/quota.js';
import { FileQuota, type SharedCharge } from '../quota/shared-quota.js';
import { SealedRecords } from '../store/sealed-records.js';
import { UploadTickets, type Ticket } from './upload-tickets.js';

export interface StoredFile {
  readonly bytes: Buffer;
  /** Its charge in the file quota. The charge's `id` is the file's slot. */
  readonly charge: SharedCharge;
  readonly expires: number;
}

const FORMAT = 2;
/**
 * A file is kept this many times `confirmation.ttlMs`, so that it outlasts a question to the user.
 */
const PERIODS_KEPT = 2;

/** Stores uploaded files until their call. Methods may reject with `StoreUnavailableError`. */
export class UploadStore {
  readonly tickets: UploadTickets;
  private readonly records: SealedRecords;
  private readonly quota: FileQuota;
  private readonly keptMs: number;

  constructor(records: McpRecords, settings: Settings) {
    const { id, confirmation, limits } = settings;
    this.tickets = new UploadTickets(settings);
    this.records = new SealedRecords(records, confirmation.secret, `uploads:${id}`);
    this.quota = new FileQuota(records, `uploads:${id}`, limits);
    this.keptMs = PERIODS_KEPT * confirmation.ttlMs;
  }

  async isUsed({ slot }: Ticket): Promise<boolean> {
    return (await this.records.get(slot, 'used')) !== undefined;
  }

  /** Stores a ticket's file, evicting older files if needed, or returns why it cannot. */
  async add(ticket: Ticket, bytes: Buffer): Promise<Shortage | 'used' | undefined> {
    const { slot, account } = ticket;
    // Another replica may have stored a file for this URL while we were receiving this one.
    if (await this.isUsed(ticket)) return 'used';
    const amount = this.quota.amountFor(bytes.length);
    const charge = { since: ticket.expires, account, id: slot, amount };
    const evict = (old: string): Promise<void> => this.records.delete(old, 'file');
    const shortage = await this.quota.charge(charge, this.keptMs, evict);
    if (shortage) return shortage;
    await this.write({ bytes, charge, expires: Date.now() + this.keptMs });
    // Mark it used last, so that a failed PUT can be repeated. The file is stored even if this
    // fails.
    await this.records.set(slot, 'used', true, this.keptMs).catch(() => {});
    return undefined;
  }

  /** Takes the file out, so that two calls at once cannot both use it. */
  async take(slot: string): Promise<StoredFile | undefined> {
    const record = await this.records.takeBytes(slot, 'file');
    if (!record) return undefined;
    const end = record.indexOf('\n');
    const { format, charge, expires } = JSON.parse(record.toString('utf8', 0, end));
    const isUsable = format === FORMAT && expires > Date.now();
    return isUsable ? { charge, expires, bytes: record.subarray(end + 1) } : undefined;
  }

  /**
   * Returns a file that a call took but did not use. Its charge is written again, in case it was
   * evicted.
   */
  async putBack(file: StoredFile): Promise<void> {
    if (file.expires <= Date.now()) return;
    await this.quota.renew(file.charge, file.expires - Date.now());
    await this.write(file);
  }

  release({ charge }: StoredFile): Promise<void> {
    return this.quota.release(charge);
  }

  private write({ bytes, charge, expires }: StoredFile): Promise<void> {
    const head = Buffer.from(`${JSON.stringify({ format: FORMAT, charge, expires })}\n`);
    const record = Buffer.concat([head, bytes]);
    return this.records.setBytes(charge.id, 'file', record, expires - Date.now());
  }
}
