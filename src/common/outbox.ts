import { once } from 'node:events';
import { Readable } from 'node:stream';
import { setImmediate } from 'node:timers/promises';
import { Logger } from '@nestjs/common';

/** A client is "behind" once this many bytes wait to be sent to it. */
const BEHIND_BYTES = 64 * 1024;
const MAX_PROGRESS_BYTES = 2 ** 20;
const MAX_UNSENT_BYTES = 4 * 2 ** 20;

const CHANGE = /\/(?:list_changed|updated)$/;

/** A response up to this size counts toward `excess`, because nothing else limits refusals. */
const SMALL_ANSWER_BYTES = 1024;

/**
 * The queue of messages for one client's event stream, or for stdout. It emits `queued` for each
 * message that it queues. While the client is behind, duplicate change notifications are merged,
 * and past a limit progress is dropped. If the queue still grows, it destroys itself and the
 * connection closes.
 */
export class Outbox extends Readable {
  private readonly heldChanges = new Set<string>();
  private heldBytes = 0;
  /**
   * The bytes sent since the client fell behind, not counting results, which have their own quota.
   */
  private excess = 0;
  private isFinished = false;

  constructor() {
    super({ highWaterMark: BEHIND_BYTES });
    this.setMaxListeners(0);
  }

  get isBehind(): boolean {
    return !this.isFinished && this.readableLength >= BEHIND_BYTES;
  }

  /**
   * Queues one whole event or line. `readMessage` returns the JSON-RPC message in it, if any, and
   * is called only while the client is behind.
   */
  send(bytes: Buffer, readMessage?: () => object | undefined): void {
    if (this.isFinished) return;
    if (!this.isBehind) return this.queue(bytes);

    const message = readMessage?.();
    const method = message && 'method' in message ? String(message.method) : undefined;
    if (method === 'notifications/progress' && this.excess > MAX_PROGRESS_BYTES) return;
    const change = method && CHANGE.test(method) ? bytes.toString() : undefined;
    if (change && this.heldChanges.has(change)) return;

    const isResult = message && !method && bytes.length > SMALL_ANSWER_BYTES;
    const unsent = this.readableLength + this.heldBytes;
    if (!isResult) this.excess = Math.min(this.excess, unsent) + bytes.length;
    if (this.excess > MAX_UNSENT_BYTES) this.hangUp();
    else if (change) this.hold(change);
    else this.queue(bytes);
  }

  /** Resolves once the client is no longer behind, nothing more can be sent, or `signal` aborts. */
  async caughtUp(signal?: AbortSignal): Promise<void> {
    if (this.isBehind) await once(this, 'caughtUp', { signal }).catch(() => {});
    // Yield, so that a loop that awaits only this does not starve timers and other requests.
    await setImmediate();
  }

  /** Nothing more will be sent. What is unsent can still be read. */
  finish(): void {
    if (this.isFinished) return;
    this.release();
    this.push(null);
    this.stop();
  }

  /** Calls the listener once nothing more can be sent. */
  onFinish(listener: () => void): void {
    if (this.isFinished) listener();
    else this.once('finished', listener);
  }

  override _read(): void {
    this.excess = 0;
    this.release();
    this.emit('caughtUp');
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.stop();
    done(error);
  }

  private queue(bytes: Buffer): void {
    this.push(bytes);
    this.emit('queued');
  }

  private hold(change: string): void {
    this.heldChanges.add(change);
    this.heldBytes += change.length;
  }

  private release(): void {
    if (this.heldChanges.size === 0) return;
    const changes = [...this.heldChanges].join('');
    this.heldChanges.clear();
    this.heldBytes = 0;
    this.push(changes);
  }

  private stop(): void {
    this.isFinished = true;
    this.emit('caughtUp');
    this.emit('finished');
  }

  private hangUp(): void {
    new Logger('McpModule').warn(
      `A client was disconnected: it left over ${MAX_UNSENT_BYTES} bytes of messages unread.`,
    );
    this.destroy();
  }
}
