import type { ServerOptions } from './options.interface.js';

const DEFAULT_MAX_MESSAGE_BYTES = 64 * 1024 * 1024;
const MAX_WAITING_REPLIES = 1_000;

export const getMaxMessageBytes = (options: ServerOptions): number =>
  options.maxMessageBytes ?? DEFAULT_MAX_MESSAGE_BYTES;

export const describeOversized = (what: 'message' | 'list', maxBytes: number): string =>
  `it sent a ${what} of more than ${maxBytes} bytes (\`maxMessageBytes\`)`;

/**
 * Limits our unsent replies to a server's own requests, in case it keeps asking and never reads.
 */
export class ReplyBacklog {
  private count = 0;
  private bytes = 0;

  constructor(
    private readonly maxBytes: number,
    private readonly endConnection: (reason: string) => void,
  ) {}

  /**
   * Runs `send`, which settles once the reply is delivered. If too many wait, it ends the
   * connection.
   */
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
