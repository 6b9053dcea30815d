import { INVALID_REQUEST, PARSE_ERROR, Refusal } from '../common/refusal.js';
import type { Settings } from '../options/settings.js';
import type { Envelope } from '../platforms/endpoint.interface.js';

const [QUOTE, BACKSLASH, COMMA, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] =
  Buffer.from('"\\,[]{}');
const UTF_8 = new TextDecoder('utf-8', { fatal: true });

export const tooLarge = ({ maxBodyBytes }: Settings['limits']): Refusal =>
  new Refusal(413, `The request is over limits.maxBodyBytes (${maxBodyBytes} bytes).`);

/** Collects one request's bytes, and holds them to the limits as they come. */
export class EnvelopeReader {
  private chunks: Buffer[] = [];
  private refusal: Refusal | undefined;
  private bytes = 0;
  private depth = 0;
  private items = 1;
  private isBatch = false;
  private inString = false;
  private escaped = false;

  constructor(private readonly limits: Settings['limits']) {}

  /** Gives the refusal as soon as there is one. Later chunks are dropped. */
  push(chunk: Buffer): Refusal | undefined {
    this.bytes += chunk.length;
    this.refusal ??=
      this.bytes > this.limits.maxBodyBytes ? tooLarge(this.limits) : this.scan(chunk);
    if (this.refusal) this.chunks = [];
    else this.chunks.push(chunk);
    return this.refusal;
  }

  get isBlank(): boolean {
    return !this.refusal && this.chunks.every((chunk) => chunk.every((byte) => byte <= 0x20));
  }

  finish(): Envelope {
    if (this.refusal) return this.refusal;
    try {
      const text = UTF_8.decode(
        this.chunks.length === 1 ? this.chunks[0] : Buffer.concat(this.chunks),
      );
      return { text, value: JSON.parse(text) };
    } catch {
      return new Refusal(400, 'Parse error: the request is not valid JSON in UTF-8.', {
        code: PARSE_ERROR,
      });
    }
  }

  private scan(chunk: Buffer): Refusal | undefined {
    const { maxDepth, maxBatch } = this.limits;
    for (let index = 0; index < chunk.length; index++) {
      const byte = chunk[index];
      if (this.inString) {
        this.inString = this.escaped || byte !== QUOTE;
        this.escaped = !this.escaped && byte === BACKSLASH;
      } else if (byte === QUOTE) {
        this.inString = true;
      } else if (byte === OPEN_OBJECT || byte === OPEN_LIST) {
        if (this.depth === 0) this.isBatch = byte === OPEN_LIST;
        if (++this.depth > maxDepth) {
          return new Refusal(400, `The request nests deeper than limits.maxDepth (${maxDepth}).`, {
            code: INVALID_REQUEST,
          });
        }
      } else if (byte === CLOSE_OBJECT || byte === CLOSE_LIST) {
        this.depth--;
      } else if (byte === COMMA && this.isBatch && this.depth === 1 && ++this.items > maxBatch) {
        return new Refusal(400, `The batch is over limits.maxBatch (${maxBatch} messages).`, {
          code: INVALID_REQUEST,
        });
      }
    }
    return undefined;
  }
}
