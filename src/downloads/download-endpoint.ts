import type { IncomingMessage, ServerResponse } from 'node:http';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { Failure } from '../common/failure.js';
import type { Settings } from '../options/settings.js';
import {
  describeMemoryShortage,
  getProcessMemory,
  statusForShortage,
} from '../quota/process-memory.js';
import { idleLimitMs } from '../quota/receive-body.js';
import type { TokenEndpoint } from '../transport/token-urls.js';
import { downloadsUnder, type DownloadInfo, type DownloadStore } from './download-store.js';

const CHUNK_BYTES = 64 * 1024;
/** Files are served from the app's origin, so a browser must never render one as a page. */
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
};

/** Serves the files behind download URLs. */
export class DownloadEndpoint implements TokenEndpoint {
  readonly prefix: string;
  /** About 32 characters. A UUID or a hex id is left to the app's own routes. */
  readonly tokenPattern = /^(?![\da-f-]+$)[\w-]{28,36}$/;
  readonly refusalHeaders = SAFE_HEADERS;
  private readonly idleMs: number;

  constructor(
    private readonly downloads: DownloadStore,
    { path, limits }: Settings,
    private readonly isAgentConnected: (id: string) => Promise<boolean>,
  ) {
    this.prefix = downloadsUnder(path);
    this.idleMs = idleLimitMs(limits);
  }

  async serve(
    token: string,
    request: IncomingMessage,
    response: ServerResponse,
  ): Promise<Failure | undefined> {
    if (request.method !== 'GET' && request.method !== 'HEAD') return REFUSALS.method;
    const info = await this.downloads.readInfo(token);
    if (!info || (info.agent && !(await this.isAgentConnected(info.agent))))
      return REFUSALS.unknown;

    // While it is decrypted, the file is in memory twice.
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
    // This fails if the client disconnects, which is not worth logging.
    await pipeline(Readable.from(split(), { highWaterMark: 1 }), response).catch(() => {});
    clearTimeout(idle);
  }
}
