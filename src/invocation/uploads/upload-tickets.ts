import { createHmac, randomBytes, timingSafeEqual } from 'node:crypto';
import type { Settings } from '../../options/settings.js';
import { deriveKey } from '../../store/keys.js';

/** What an upload URL allows: one file, in one slot, until a time. */
export interface Ticket {
  readonly slot: string;
  /** Whose cap the file counts against. */
  readonly account: string;
  readonly expires: number;
}

// A token is the format, the expiry, the slot, the account, and the signature of these.
const FORMAT = 1;
const SLOT_START = 7;
const ACCOUNT_START = SLOT_START + 15;
const SIGNATURE_START = ACCOUNT_START + 7;
const TOKEN_BYTES = SIGNATURE_START + 16;

/** Where a server's upload URLs are, under the URL or the path of its endpoint. */
export const uploadsUnder = (endpoint: string): string => `${endpoint.replace(/\/$/, '')}/uploads/`;

/** Signs upload URLs, so that nothing is stored until a file arrives. */
export class UploadTickets {
  private readonly key: Buffer;

  constructor(private readonly settings: Settings) {
    this.key = deriveKey(settings.confirmation.secret, `uploads:${settings.id}`);
  }

  /** `owner` names the caller and the tool that the file may serve. */
  issue(owner: string, account: string): { token: string; upload: string } {
    const upload = randomBytes(12).toString('hex');
    const fields = Buffer.alloc(SIGNATURE_START, FORMAT);
    fields.writeUIntBE(Date.now() + this.settings.confirmation.ttlMs, 1, SLOT_START - 1);
    fields.write(this.slotOf(owner, upload), SLOT_START, 'hex');
    this.sign('account', account).copy(fields, ACCOUNT_START);
    const token = Buffer.concat([fields, this.sign('token', fields)], TOKEN_BYTES);
    return { token: token.toString('base64url'), upload };
  }

  /** Another caller or tool gets another slot, which is empty. */
  slotOf(owner: string, upload: string): string {
    const signature = this.sign('slot', JSON.stringify([owner, upload]));
    return signature.toString('hex', 0, ACCOUNT_START - SLOT_START);
  }

  /** `undefined` for a token that this server did not issue. */
  read(token: string): Ticket | undefined {
    const bytes = Buffer.from(token, 'base64url');
    if (bytes.length !== TOKEN_BYTES || bytes.toString('base64url') !== token) return undefined;
    const fields = bytes.subarray(0, SIGNATURE_START);
    const expected = this.sign('token', fields).subarray(0, TOKEN_BYTES - SIGNATURE_START);
    if (!timingSafeEqual(bytes.subarray(SIGNATURE_START), expected) || fields[0] !== FORMAT)
      return undefined;
    return {
      expires: fields.readUIntBE(1, SLOT_START - 1),
      slot: fields.toString('hex', SLOT_START, ACCOUNT_START),
      account: fields.toString('hex', ACCOUNT_START),
    };
  }

  private sign(purpose: string, value: string | Buffer): Buffer {
    return createHmac('sha256', this.key).update(`${purpose}:`).update(value).digest();
  }
}
