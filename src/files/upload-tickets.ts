import { randomBytes } from 'node:crypto';
import type { Settings } from '../options/settings.js';
import { deriveKey, openToken, sealToken, sign } from '../store/keys.js';

/** What an upload URL allows: storing one file, until `expires`. */
export interface Ticket {
  /** The key under which the file is stored. */
  readonly slot: string;
  /** The quota account that the file counts against. */
  readonly account: string;
  readonly expires: number;
}

/** The start of every upload URL. `endpoint` is the MCP endpoint's URL or path. */
export const uploadsUnder = (endpoint: string): string => `${endpoint.replace(/\/$/, '')}/uploads/`;

/** Encrypts each ticket into its URL, so that nothing is stored until a file arrives. */
export class UploadTickets {
  private readonly key: Buffer;

  constructor(private readonly settings: Settings) {
    this.key = deriveKey(settings.confirmation.secret, `uploads:${settings.id}`);
  }

  /**
   * Returns the token for the URL, and the `upload` id that the agent later sends in its call.
   * `holder` identifies the only caller and tool that may use the file.
   */
  issue(holder: string, account: string): { token: string; upload: string } {
    const upload = randomBytes(12).toString('hex');
    const expires = Date.now() + this.settings.confirmation.ttlMs;
    // Kept short, since a model has to copy the URL.
    const fields = [
      expires.toString(36),
      this.deriveSlot(holder, upload),
      sign(this.key, account).slice(0, 10),
    ];
    return { token: sealToken(this.key, 'upload', fields.join()), upload };
  }

  /** The slot depends on `holder`, so another caller or tool finds no file under the same id. */
  deriveSlot(holder: string, upload: string): string {
    return sign(this.key, JSON.stringify([holder, upload])).slice(0, 20);
  }

  /** `undefined` for a token that this server did not issue. */
  read(token: string): Ticket | undefined {
    const [expires, slot, account] = openToken(this.key, 'upload', token)?.split(',') ?? [];
    return expires && slot && account
      ? { expires: parseInt(expires, 36), slot, account }
      : undefined;
  }
}
