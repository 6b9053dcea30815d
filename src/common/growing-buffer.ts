const EMPTY = Buffer.alloc(0);

/**
 * Collects a body's chunks in one buffer. In an array, each tiny chunk would cost about 100 bytes.
 */
export class GrowingBuffer {
  length = 0;
  private buffer: Buffer = EMPTY;

  constructor(private readonly maxBytes: number) {}

  get bytes(): Buffer {
    const { buffer, length } = this;
    return buffer.length === length ? buffer : buffer.subarray(0, length);
  }

  /** Returns `false`, and appends nothing, if the chunk does not fit. */
  append(chunk: Buffer): boolean {
    const size = this.length + chunk.length;
    if (size > this.maxBytes) return false;
    if (this.length === 0) this.buffer = chunk;
    else {
      if (size > this.buffer.length) {
        const larger = Buffer.alloc(Math.min(size * 2, this.maxBytes));
        this.buffer.copy(larger, 0, 0, this.length);
        this.buffer = larger;
      }
      chunk.copy(this.buffer, this.length);
    }
    this.length = size;
    return true;
  }

  clear(): void {
    this.buffer = EMPTY;
    this.length = 0;
  }
}
