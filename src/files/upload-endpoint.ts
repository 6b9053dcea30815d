import type { IncomingMessage, ServerResponse } from 'node:http';
import { Failure } from '../common/failure.js';
import { GrowingBuffer } from '../common/growing-buffer.js';
import { stripMediaParameters } from '../common/media-type.js';
import type { Settings } from '../options/settings.js';
import {
  describeMemoryShortage,
  getProcessMemory,
  statusForShortage,
} from '../quota/process-memory.js';
import type { Charge, Shortage } from '../quota/quota.js';
import { idleLimitMs, receiveBody } from '../quota/receive-body.js';
import { sendJson, type TokenEndpoint } from '../transport/token-urls.js';
import type { UploadStore } from './upload-store.js';
import { uploadsUnder } from './upload-tickets.js';

const GET_NEW_URL = 'Call the tool without content to get a new URL.';
const REFUSALS = {
  method: Failure.refusal(405, 'Send the file with PUT.', { headers: { allow: 'PUT' } }),
  forged: Failure.refusal(403, `This upload URL is not valid. ${GET_NEW_URL}`),
  expired: Failure.refusal(410, `This upload URL has expired. ${GET_NEW_URL}`),
  used: Failure.refusal(409, `This upload URL has been used. ${GET_NEW_URL}`),
  wrapped: Failure.refusal(415, "Send the file's own bytes, with no form or Content-Encoding."),
  broken: Failure.refusal(400, 'The upload broke off. Send it again.'),
  stalled: Failure.refusal(408, 'The upload came too slowly. Send it again.'),
  share: Failure.refusal(
    429,
    'Too many of your files wait for their call. Use them, or try later.',
  ),
  total: Failure.refusal(503, 'Too many files wait on this server. Try again later.'),
};

/** Receives the files that agents PUT to upload URLs. */
export class UploadEndpoint implements TokenEndpoint {
  readonly prefix: string;
  readonly tokenPattern = /^[\w-]{70,120}$/;
  private readonly maxBytes: number;
  private readonly idleMs: number;
  /** The slots whose file this process is receiving now. */
  private readonly arriving = new Set<string>();

  constructor(
    private readonly uploads: UploadStore,
    { path, limits }: Settings,
  ) {
    this.prefix = uploadsUnder(path);
    this.maxBytes = limits.maxBinaryBytes;
    this.idleMs = idleLimitMs(limits);
  }

  async serve(
    token: string,
    request: IncomingMessage,
    response: ServerResponse,
  ): Promise<Failure | undefined> {
    const outcome = await this.receive(token, request);
    if (outcome === REFUSALS.stalled) response.shouldKeepAlive = false;
    if (outcome instanceof Failure) return outcome;
    sendJson(response, 200, { size: outcome });
    return undefined;
  }

  /** Stores the file and returns its size. */
  private async receive(token: string, request: IncomingMessage): Promise<number | Failure> {
    const { method, headers } = request;
    if (method !== 'PUT') return REFUSALS.method;
    const ticket = this.uploads.tickets.read(token);
    if (!ticket) return REFUSALS.forged;
    if (ticket.expires <= Date.now()) return REFUSALS.expired;
    const isForm = stripMediaParameters(headers['content-type'] ?? '') === 'multipart/form-data';
    if (isForm || (headers['content-encoding'] ?? 'identity') !== 'identity')
      return REFUSALS.wrapped;
    if (Number(headers['content-length']) > this.maxBytes) return this.tooLarge();

    if ((await this.uploads.isUsed(ticket)) || this.arriving.has(ticket.slot)) return REFUSALS.used;
    if (request.destroyed) return REFUSALS.broken;
    this.arriving.add(ticket.slot);

    // Bytes are charged as they arrive, so a PUT that sends none holds nothing.
    const charge = getProcessMemory().buffers.open({ id: `upload:${ticket.account}` });
    try {
      const bytes = await this.read(request, charge);
      if (bytes instanceof Failure) return bytes;
      const declared = headers['content-length'];
      if (declared !== undefined && bytes.length !== Number(declared)) return REFUSALS.broken;
      const refusal = await this.uploads.add(ticket, bytes);
      return refusal ? REFUSALS[refusal] : bytes.length;
    } finally {
      charge.release();
      this.arriving.delete(ticket.slot);
    }
  }

  private read(request: IncomingMessage, charge: Charge): Promise<Buffer | Failure> {
    const file = new GrowingBuffer(this.maxBytes);
    return new Promise((resolve) => {
      let isRefused = false;
      const take = (chunk: Buffer): void => {
        if (isRefused) return;
        const shortage = charge.resize(file.length + chunk.length);
        isRefused = Boolean(shortage) || !file.append(chunk);
        if (!isRefused) return;
        file.clear();
        resolve(shortage ? refuseForMemory(shortage) : this.tooLarge());
      };
      void receiveBody(request, this.idleMs, take).then((outcome) =>
        resolve(outcome === 'ended' ? file.bytes : REFUSALS[outcome]),
      );
    });
  }

  private tooLarge(): Failure {
    return Failure.refusal(413, `The file is over limits.maxBinaryBytes (${this.maxBytes} bytes).`);
  }
}

function refuseForMemory(shortage: Shortage): Failure {
  const full = describeMemoryShortage(getProcessMemory().buffers, shortage, 'files on their way');
  return Failure.refusal(
    statusForShortage(shortage),
    `${full} Send it again when those have arrived.`,
  );
}
