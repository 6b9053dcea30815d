import { randomBytes } from 'node:crypto';
import type { McpRecords } from '../interfaces/store.interface.js';
import type { Settings } from '../options/settings.js';
import { FileQuota } from '../quota/shared-quota.js';
import { hashText } from '../store/keys.js';
import { SealedRecords } from '../store/sealed-records.js';

export interface DownloadInfo {
  readonly name: string;
  readonly contentType: string;
  readonly size: number;
  /** The quota account that the file counts against, in the store and while it is sent. */
  readonly account: string;
  /** The URL stops working when this agent of the login is disconnected. */
  readonly agent: string | undefined;
}

const FORMAT = 1;

/** The start of every download URL. `endpoint` is the MCP endpoint's URL or path. */
export const downloadsUnder = (endpoint: string): string =>
  `${endpoint.replace(/\/$/, '')}/downloads/`;

/**
 * The files behind download URLs. Each is encrypted with the random token in its URL, so any
 * replica can serve it without a shared secret. Methods may reject with `StoreUnavailableError`.
 */
export class DownloadStore {
  private readonly purpose: string;
  private readonly quota: FileQuota;
  private readonly ttlMs: number;

  constructor(
    private readonly records: McpRecords,
    { id, limits, confirmation }: Settings,
  ) {
    this.purpose = `downloads:${id}`;
    this.quota = new FileQuota(records, this.purpose, limits);
    this.ttlMs = confirmation.ttlMs;
  }

  /** Returns the file's token, or `undefined` if there is no room. It may evict the caller's oldest files. */
  async add(info: DownloadInfo, bytes: Uint8Array): Promise<string | undefined> {
    const token = randomBytes(24).toString('base64url');
    const id = hashText(token);
    const sealed = this.sealedWith(token);
    const expires = Date.now() + this.ttlMs;
    const charge = {
      since: Date.now(),
      account: info.account,
      id,
      amount: this.quota.amountFor(bytes.length),
    };
    if (await this.quota.charge(charge, this.ttlMs, (old) => sealed.clear(old))) return undefined;
    try {
      await sealed.setBytes(id, 'file', bytes, this.ttlMs);
      await sealed.set(id, 'info', { format: FORMAT, expires, info }, this.ttlMs);
      return token;
    } catch (error) {
      // Not awaited, since the store has just failed. Whatever is left behind expires by itself.
      sealed
        .clear(id)
        .then(() => this.quota.release(charge))
        .catch(() => {});
      throw error;
    }
  }

  async readInfo(token: string): Promise<DownloadInfo | undefined> {
    type Stored = { format: number; expires: number; info: DownloadInfo };
    const stored = await this.sealedWith(token).get<Stored>(hashText(token), 'info');
    return stored?.format === FORMAT && stored.expires > Date.now() ? stored.info : undefined;
  }

  readBytes(token: string): Promise<Buffer | undefined> {
    return this.sealedWith(token).getBytes(hashText(token), 'file');
  }

  private sealedWith(token: string): SealedRecords {
    return new SealedRecords(this.records, token, this.purpose);
  }
}
