import type { IncomingMessage, ServerResponse } from 'node:http';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { Failure } from '../common/failure.js';
import { logError } from '../common/log-error.js';
import { findDispatch } from '../dispatch/dispatch.js';
import type { Settings } from '../options/settings.js';
import type { Platform } from '../platforms/platform.interface.js';
import {
  describeMemoryShortage,
  getProcessMemory,
  statusForShortage,
} from '../quota/process-memory.js';
import { idleLimitMs } from '../quota/receive-body.js';
import { downloadsUnder, type DownloadInfo, type DownloadStore } from './download-store.js';

// Wide enough for a token that was miscopied, and too narrow for the app's own paths, such as a UUID.
const TOKEN = /^(?![\da-f-]+(?:\?|$))[\w-]{28,36}(?=\?|$)/;
const CHUNK_BYTES = 64 * 1024;
/** The file is the app's content on the app's origin, so no browser may run it as a page. */
const SAFE_HEADERS = {
  'cache-control': 'no-store',
  'content-security-policy': "sandbox; default-src 'none'",
  'referrer-policy': 'no-referrer',
  'x-content-type-options': 'nosniff',
};
const REFUSALS = {
  method: Failure.refusal(405, 'Fetch the file with GET.', { headers: { allow: 'GET, HEAD' } }),
  unknown: Failure.refusal(
    404,
    'This download URL is not valid, has expired, or gave way to newer files.',
  ),
  store: Failure.refusal(503, 'Downloads cannot be read right now. Try again later.'),
};

/** Serves the files behind download URLs. The URL is all the proof that a client needs. */
export class DownloadEndpoint {
  private readonly prefix: string;
  private readonly idleMs: number;

  constructor(
    private readonly downloads: DownloadStore,
    { path, limits }: Settings,
    private readonly isAgentConnected: (id: string) => Promise<boolean>,
  ) {
    this.prefix = downloadsUnder(path);
    this.idleMs = idleLimitMs(limits);
  }

  mount(platform: Platform): void {
    platform.answerFirst(
      (request) => this.readToken(request) !== undefined && !findDispatch(request),
      (request, response) => void this.answer(request, response),
    );
  }

  private readToken({ url = '' }: IncomingMessage): string | undefined {
    return url.startsWith(this.prefix) ? TOKEN.exec(url.slice(this.prefix.length))?.[0] : undefined;
  }

  private async answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    request.resume();
    const refusal = await this.serve(request, response).catch((error: unknown) => {
      logError('The store could not give a download', error);
      return REFUSALS.store;
    });
    if (!refusal) return;
    response.writeHead(refusal.status, {
      'content-type': 'application/json',
      ...SAFE_HEADERS,
      ...refusal.refusal?.headers,
    });
    response.end(JSON.stringify({ error: refusal.message }));
  }

  private async serve(
    request: IncomingMessage,
    response: ServerResponse,
  ): Promise<Failure | undefined> {
    if (request.method !== 'GET' && request.method !== 'HEAD') return REFUSALS.method;
    const token = this.readToken(request)!;
    const info = await this.downloads.readInfo(token);
    if (!info || (info.agent && !(await this.isAgentConnected(info.agent))))
      return REFUSALS.unknown;

    // Opening the record holds it twice: sealed and in the clear.
    const { buffers } = getProcessMemory();
    const charge = await buffers.waitFor(
      { id: `download:${info.account}` },
      2 * info.size,
      this.idleMs,
    );
    if (typeof charge === 'string') {
      const full = describeMemoryShortage(buffers, charge, 'downloads on their way');
      return Failure.refusal(statusForShortage(charge), `${full} Try again when those have ended.`);
    }
    try {
      // The client may have left while this request waited for memory.
      if (request.socket.destroyed) return undefined;
      const bytes =
        request.method === 'HEAD' ? Buffer.alloc(0) : await this.downloads.readBytes(token);
      if (!bytes) return REFUSALS.unknown;
      await this.send(response, info, bytes);
      return undefined;
    } finally {
      charge.release();
    }
  }

  /** Sends in parts, so that a client which stops reading is noticed and cut off. */
  private async send(response: ServerResponse, info: DownloadInfo, bytes: Buffer): Promise<void> {
    const { create } = await import('content-disposition');
    response.writeHead(200, {
      'content-type': info.contentType,
      'content-length': info.size,
      'content-disposition': create(info.name),
      ...SAFE_HEADERS,
    });
    const idle = setTimeout(() => response.destroy(), this.idleMs);
    function* split(): Generator<Buffer> {
      for (let at = 0; at < bytes.length; at += CHUNK_BYTES) {
        idle.refresh();
        yield bytes.subarray(at, at + CHUNK_BYTES);
      }
    }
    // The client may leave, which is no fault of ours.
    await pipeline(Readable.from(split(), { highWaterMark: 1 }), response).catch(() => {});
    clearTimeout(idle);
  }
}
