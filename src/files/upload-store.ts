import type { McpRecords } from '../interfaces/store.interface.js';
import type { Settings } from '../options/settings.js';
import type { Shortage } from '../quota/quota.js';
import { FileQuota, type SharedCharge } from '../quota/shared-quota.js';
import { SealedRecords } from '../store/sealed-records.js';
import { UploadTickets, type Ticket } from './upload-tickets.js';

export interface StoredFile {
  readonly bytes: Buffer;
  /** Its place under the caps. The charge's `id` is the file's slot. */
  readonly charge: SharedCharge;
  readonly expires: number;
}

const FORMAT = 2;
/** A file waits this many times `confirmation.ttlMs`, so that it outlasts a question to the user. */
const PERIODS_KEPT = 2;

/** The files that wait for their call. A method rejects with `StoreUnavailableError`. */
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

  /** Stores the file of a ticket, or says why not. The oldest files give way to it. */
  async add(ticket: Ticket, bytes: Buffer): Promise<Shortage | 'used' | undefined> {
    const { slot, account } = ticket;
    // Another replica may have taken a file for this URL while this one was on its way.
    if (await this.isUsed(ticket)) return 'used';
    const amount = this.quota.amountFor(bytes.length);
    const charge = { since: ticket.expires, account, id: slot, amount };
    const evict = (old: string): Promise<void> => this.records.delete(old, 'file');
    const shortage = await this.quota.charge(charge, this.keptMs, evict);
    if (shortage) return shortage;
    await this.write({ bytes, charge, expires: Date.now() + this.keptMs });
    // Last, so that a PUT that failed can be sent again. The file is there whatever comes of it.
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

  /** For a file that a call has taken and not used up. Its charge may have given way meanwhile. */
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
