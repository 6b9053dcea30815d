import {
  BACKSLASH,
  CLOSE_LIST,
  CLOSE_OBJECT,
  COMMA,
  OPEN_LIST,
  OPEN_OBJECT,
  QUOTE,
} from '../common/json-bytes.js';
import { INVALID_REQUEST, PARSE_ERROR, Refusal } from '../common/refusal.js';
import type { Settings } from '../options/settings.js';
import type { Envelope } from '../platforms/endpoint.interface.js';
import { GrowingBuffer } from './growing-buffer.js';

const UTF_8 = new TextDecoder('utf-8', { fatal: true });
const MALFORMED = new Refusal(400, 'Parse error: the request is not valid JSON in UTF-8.', {
  code: PARSE_ERROR,
});
/** Bytes of heap: for each byte, as it is decoded, parsed and sent on; for an object; for an item. */
const WEIGHTS = { byte: 6, container: 128, item: 32 };

/** By byte: 1 for those that the scan looks at. */
const IS_STRUCTURE = new Uint8Array(256);
for (const byte of [QUOTE, BACKSLASH, COMMA, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT])
  IS_STRUCTURE[byte] = 1;

function parse(bytes: Buffer): unknown {
  try {
    return JSON.parse(UTF_8.decode(bytes));
  } catch {
    return MALFORMED;
  }
}

export const tooLarge = ({ maxBodyBytes }: Settings['limits']): Refusal =>
  new Refusal(413, `The request is over limits.maxBodyBytes (${maxBodyBytes} bytes).`);

/** Collects one request's bytes, and holds them to the limits as they come. */
export class EnvelopeReader {
  private readonly body: GrowingBuffer;
  private refusal: Refusal | undefined;
  private weight = 0;
  private depth = 0;
  private items = 1;
  private isBatch = false;
  private inString = false;
  private escaped = false;

  constructor(private readonly limits: Settings['limits']) {
    this.body = new GrowingBuffer(limits.maxBodyBytes);
  }

  /** Gives the refusal as soon as there is one. Later chunks are dropped. */
  push(chunk: Buffer): Refusal | undefined {
    this.refusal ??= this.body.append(chunk) ? this.scan(chunk) : tooLarge(this.limits);
    if (this.refusal) this.body.clear();
    return this.refusal;
  }

  get isBlank(): boolean {
    return !this.refusal && this.body.bytes.every((byte) => byte <= 0x20);
  }

  finish(): Envelope {
    if (this.refusal) return this.refusal;
    const { bytes } = this.body;
    return { bytes, weight: this.weight + bytes.length * WEIGHTS.byte, parse: () => parse(bytes) };
  }

  private scan(chunk: Buffer): Refusal | undefined {
    const { maxDepth, maxBatch } = this.limits;
    for (let index = 0; index < chunk.length; index++) {
      const byte = chunk[index]!;
      if (IS_STRUCTURE[byte] === 0 && !this.escaped) continue;
      // Inside strings too, since arguments may come as JSON text.
      if (byte === OPEN_OBJECT || byte === OPEN_LIST) this.weight += WEIGHTS.container;
      else if (byte === COMMA) this.weight += WEIGHTS.item;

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
