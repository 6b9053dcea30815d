import { isUtf8 } from 'node:buffer';
import { Failure, INVALID_REQUEST, PARSE_ERROR } from '../common/failure.js';
import { GrowingBuffer } from '../common/growing-buffer.js';
import { parseSentJson } from '../json/exact-numbers.js';
import {
  afterSpace,
  COMMA,
  OPEN_LIST,
  OPEN_OBJECT,
  scanJson,
  SPACE,
  type JsonVisitor,
} from '../json/scanner.js';
import type { Settings } from '../options/settings.js';
import type { ReceivedBody, JsonBody } from '../platforms/endpoint.interface.js';

const BYTE_ORDER_MARK = Buffer.from('\ufeff');
const MALFORMED = Failure.refusal(400, 'Parse error: the request is not valid JSON in UTF-8.', {
  code: PARSE_ERROR,
});

/**
 * For each byte value, the heap that it costs once the request is decoded, parsed and dispatched.
 */
const HEAP_COSTS = new Uint8Array(256).fill(6);
// Brackets and commas cost this much inside strings too, because arguments may be JSON text.
HEAP_COSTS[OPEN_LIST] = HEAP_COSTS[OPEN_OBJECT] = 134;
HEAP_COSTS[COMMA] = 38;

export const refuseTooLarge = ({ maxBodyBytes }: Settings['limits']): Failure =>
  Failure.refusal(413, `The request is over limits.maxBodyBytes (${maxBodyBytes} bytes).`);

/** Collects the bytes of one JSON-RPC request, and checks the limits without parsing them. */
export class JsonBodyReader {
  private readonly body: GrowingBuffer;
  private refusal: Failure | undefined;
  private scannedBytes = 0;
  private isValid = false;

  constructor(private readonly limits: Settings['limits']) {
    this.body = new GrowingBuffer(limits.maxBodyBytes);
  }

  /** Adds a chunk. Returns the refusal once a limit is exceeded, and drops later chunks. */
  push(chunk: Buffer): Failure | undefined {
    this.refusal ??= this.body.append(chunk) ? undefined : refuseTooLarge(this.limits);
    // Scan only the first chunk now. The rest waits for `finish()`, as the body may never end.
    if (!this.refusal && this.scannedBytes === 0) this.scan();
    if (this.refusal) this.body.clear();
    return this.refusal;
  }

  /** The number of bytes collected so far. */
  get length(): number {
    return this.body.length;
  }

  /** Discards the collected bytes, and any that arrive later. */
  drop(refusal: Failure): void {
    this.refusal ??= refusal;
    this.body.clear();
  }

  get isBlank(): boolean {
    return !this.refusal && this.body.bytes.every((byte) => byte <= SPACE);
  }

  finish(): ReceivedBody {
    if (!this.refusal && this.body.length > this.scannedBytes) this.scan();
    if (this.refusal) return this.refusal;
    const bytes = withoutByteOrderMark(this.body.bytes);
    if (!this.isValid || !isUtf8(bytes)) return MALFORMED;
    this.body.clear();
    return { bytes, weight: weigh(bytes), parse: parseBody };
  }

  private scan(): void {
    const { maxDepth, maxBatch } = this.limits;
    const bytes = withoutByteOrderMark(this.body.bytes);
    const batch = bytes[afterSpace(bytes, 0)] === OPEN_LIST ? new ItemCounter(bytes) : undefined;
    const verdict = scanJson(bytes, batch, maxDepth);
    this.scannedBytes = this.body.length;
    this.isValid = verdict === 'valid';

    if (verdict === 'too deep')
      this.refuse(`The request nests deeper than limits.maxDepth (${maxDepth}).`);
    else if (batch && batch.items > maxBatch)
      this.refuse(`The batch is over limits.maxBatch (${maxBatch} messages).`);
  }

  private refuse(message: string): void {
    this.refusal = Failure.refusal(400, message, { code: INVALID_REQUEST });
  }
}

function parseBody(this: JsonBody): unknown {
  return this.bytes.length > 0 ? parseSentJson(this.bytes.toString()) : undefined;
}

const withoutByteOrderMark = (bytes: Buffer): Buffer =>
  bytes[0] === BYTE_ORDER_MARK[0] && bytes.indexOf(BYTE_ORDER_MARK) === 0
    ? bytes.subarray(BYTE_ORDER_MARK.length)
    : bytes;

/** Counts the elements of the outermost list by the commas between them. */
class ItemCounter implements JsonVisitor {
  items = 1;
  private depth = 0;

  constructor(private readonly bytes: Buffer) {}

  open(): void {
    this.depth++;
  }

  close(at: number): void {
    this.depth--;
    this.scalar(at, at + 1);
  }

  scalar(_start: number, end: number): void {
    if (this.depth === 1 && this.bytes[afterSpace(this.bytes, end)] === COMMA) this.items++;
  }
}

function weigh(bytes: Buffer): number {
  let weight = 0;
  for (let at = 0; at < bytes.length; at++) weight += HEAP_COSTS[bytes[at]!]!;
  return weight;
}
