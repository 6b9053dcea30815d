import type { ServerOptions } from './options.interface.js';

const DEFAULT_MAX_MESSAGE_BYTES = 64 * 1024 * 1024;
const MAX_WAITING_REPLIES = 1_000;

export const maxMessageBytesOf = (options: ServerOptions): number =>
  options.maxMessageBytes ?? DEFAULT_MAX_MESSAGE_BYTES;

export const sentTooMuch = (what: 'message' | 'list', maxBytes: number): string =>
  `it sent a ${what} of more than ${maxBytes} bytes (\`maxMessageBytes\`)`;

/** Our replies to a server's own requests, which it may keep sending while it takes none. */
export class ReplyBacklog {
  private count = 0;
  private bytes = 0;

  constructor(
    private readonly maxBytes: number,
    private readonly endConnection: (ending: string) => void,
  ) {}

  /** Runs `send`, which settles once the server has the reply, unless too many are waiting. */
  async add(reply: object, send: () => Promise<unknown>): Promise<void> {
    if (this.count >= MAX_WAITING_REPLIES || this.bytes > this.maxBytes) {
      return this.endConnection('it keeps sending requests and does not take the replies');
    }
    const bytes = Buffer.byteLength(JSON.stringify(reply));
    this.count++;
    this.bytes += bytes;
    try {
      await send();
    } finally {
      this.count--;
      this.bytes -= bytes;
    }
  }
}
