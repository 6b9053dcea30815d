import { connect } from 'node:net';

const TIMEOUT_MS = 60_000;

/** One keep-alive connection, one request at a time. Node's own client would cost as much as the app. */
export class Connection {
  received = Buffer.alloc(0);

  constructor(port) {
    this.port = port;
  }

  open() {
    const socket = connect({ port: this.port, host: '127.0.0.1', noDelay: true });
    socket.setTimeout(TIMEOUT_MS, () => socket.destroy(new Error('No answer.')));
    socket.on('data', (chunk) => this.read(chunk));
    socket.on('error', (error) => socket === this.socket && this.pending.reject(error));
    socket.on('end', () => socket.destroy(new Error('The server hung up.')));
    return socket;
  }

  send({ method, path, headers, body }) {
    let head = `${method} ${path} HTTP/1.1\r\nhost: 127.0.0.1:${this.port}\r\n`;
    for (const name in headers) head += `${name}: ${headers[name]}\r\n`;
    if (body !== undefined) {
      head += `content-type: application/json\r\ncontent-length: ${Buffer.byteLength(body)}\r\n`;
    }
    if (!this.socket || this.socket.destroyed) this.socket = this.open();
    this.socket.write(
      Buffer.concat([Buffer.from(`${head}\r\n`, 'latin1'), Buffer.from(body ?? '')]),
    );
    return new Promise((resolve, reject) => (this.pending = { resolve, reject }));
  }

  read(chunk) {
    const bytes = this.received.length > 0 ? Buffer.concat([this.received, chunk]) : chunk;
    this.received = bytes;
    const start = bytes.indexOf('\r\n\r\n') + 4;
    if (start < 4) return;
    const head = bytes.toString('latin1', 0, start);
    const body = /^transfer-encoding: chunked/im.test(head)
      ? unchunked(bytes.subarray(start))
      : complete(bytes.subarray(start), Number(/^content-length: (\d+)/im.exec(head)?.[1] ?? 0));
    if (!body) return;
    this.received = Buffer.alloc(0);
    if (/^connection: close/im.test(head)) this.close();
    this.pending.resolve({ status: Number(head.slice(9, 12)), head, text: body.toString() });
  }

  close() {
    this.socket?.destroy();
    this.socket = undefined;
  }
}

const complete = (bytes, length) => (bytes.length >= length ? bytes : undefined);

function unchunked(bytes) {
  const parts = [];
  for (let at = 0; at < bytes.length;) {
    const start = bytes.indexOf('\r\n', at) + 2;
    const length = parseInt(bytes.toString('latin1', at, start), 16);
    if (start < 2 || bytes.length < start + length + 2) break;
    if (length === 0) return Buffer.concat(parts);
    parts.push(bytes.subarray(start, start + length));
    at = start + length + 2;
  }
  return undefined;
}
