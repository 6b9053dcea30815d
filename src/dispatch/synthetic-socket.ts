import type { EventEmitter } from 'node:events';
import type { AddressInfo } from 'node:net';
import { Duplex } from 'node:stream';
import type { TLSSocket } from 'node:tls';
import { DISPATCH } from '../common/dispatch-mark.js';
import type { Dispatch } from './dispatch.js';

/** The socket that the MCP request arrived on. Serverless hosts provide only some of its fields. */
export type Peer = Partial<
  Pick<
    TLSSocket,
    | 'remoteAddress'
    | 'remotePort'
    | 'remoteFamily'
    | 'localAddress'
    | 'localPort'
    | 'address'
    | 'encrypted'
    | 'authorized'
    | 'authorizationError'
    | 'getPeerCertificate'
    | 'getPeerX509Certificate'
  >
>;

type WriteCallback = (error: Error | null | undefined) => void;

/** Stands in for the caller's connection: the same addresses and certificate, and no I/O. */
export class SyntheticSocket extends Duplex {
  [DISPATCH]: Dispatch | undefined;
  readonly remoteAddress: string | undefined;
  readonly encrypted: boolean | undefined;
  declare timeout: number | undefined;
  /** Set by `ServerResponse.assignSocket()`. */
  declare readonly _httpMessage: EventEmitter | undefined;
  declare private idleTimer: NodeJS.Timeout | undefined;

  constructor(
    private readonly peer: Peer,
    readonly server: EventEmitter,
  ) {
    // The response is collected before it reaches the socket, so no backpressure is needed.
    super({ decodeStrings: false, writableHighWaterMark: Number.MAX_SAFE_INTEGER });
    this.remoteAddress = peer.remoteAddress;
    this.encrypted = peer.encrypted;
  }

  get remotePort(): number | undefined {
    return this.peer.remotePort;
  }
  get remoteFamily(): string | undefined {
    return this.peer.remoteFamily;
  }
  get localAddress(): string | undefined {
    return this.peer.localAddress;
  }
  get localPort(): number | undefined {
    return this.peer.localPort;
  }
  get authorized(): boolean | undefined {
    return this.peer.authorized;
  }
  get authorizationError(): Error | undefined {
    return this.peer.authorizationError;
  }
  getPeerCertificate(detailed?: boolean): object | undefined {
    return this.peer.getPeerCertificate?.(detailed);
  }
  getPeerX509Certificate(): object | undefined {
    return this.peer.getPeerX509Certificate?.();
  }
  address(): Partial<AddressInfo> {
    return this.peer.address?.() ?? {};
  }

  /** As on a real socket: `timeout` is emitted once nothing has been written for this long. */
  setTimeout(ms: number, listener?: () => void): this {
    clearTimeout(this.idleTimer);
    this.timeout = ms;
    this.idleTimer =
      ms > 0 && !this.destroyed ? setTimeout(() => this.onIdle(), ms).unref() : undefined;
    if (listener) this[ms > 0 ? 'once' : 'off']('timeout', listener);
    return this;
  }
  setNoDelay(): this {
    return this;
  }
  setKeepAlive(): this {
    return this;
  }
  destroySoon(): void {
    this.destroy();
  }

  /** Nothing is really sent, so an open socket skips the stream's write queue. */
  override write(
    chunk: unknown,
    encoding?: BufferEncoding | WriteCallback,
    written?: WriteCallback,
  ): boolean {
    if (!this.writable) return super.write(chunk, encoding as BufferEncoding, written);
    this.idleTimer?.refresh();
    const callback = typeof encoding === 'function' ? encoding : written;
    if (callback) process.nextTick(callback, null);
    return true;
  }

  override _read(): void {}
  /** Reached only by a chunk that is passed to `end()`. */
  override _write(_chunk: unknown, _encoding: string, done: () => void): void {
    done();
  }
  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    clearTimeout(this.idleTimer);
    done(error);
  }

  /**
   * As Node does: emits `timeout` on the response and the server, and closes if neither listens.
   */
  private onIdle(): void {
    const heard = [this._httpMessage?.emit('timeout', this), this.server.emit('timeout', this)];
    if (!heard.includes(true)) this.destroy();
    this.emit('timeout');
  }
}
