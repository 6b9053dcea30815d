import type { IncomingMessage, ServerResponse } from 'node:http';
import { Failure } from '../common/failure.js';
import { GrowingBuffer } from '../common/growing-buffer.js';
import { logError } from '../common/log-error.js';
import { essenceOf } from '../common/media-type.js';
import { dispatchOf } from '../dispatch/dispatch.js';
import type { Settings } from '../options/settings.js';
import type { Platform } from '../platforms/platform.interface.js';
import type { UploadStore } from './upload-store.js';
import { uploadsUnder, type Ticket } from './upload-tickets.js';

// Wide enough for a token that was miscopied, and too narrow for the app's own paths.
const TOKEN = /^[\w-]{70,120}(?=\?|$)/;
const ANEW = 'Call the tool without content to get a new URL.';
const REFUSALS = {
  method: Failure.refusal(405, 'Send the file with PUT.', { headers: { allow: 'PUT' } }),
  forged: Failure.refusal(403, `This upload URL is not valid. ${ANEW}`),
  expired: Failure.refusal(410, `This upload URL has expired. ${ANEW}`),
  used: Failure.refusal(409, `This upload URL has been used. ${ANEW}`),
  wrapped: Failure.refusal(415, "Send the file's own bytes, with no form or Content-Encoding."),
  broken: Failure.refusal(400, 'The upload broke off. Send it again.'),
  subject: Failure.refusal(
    429,
    'Too many of your files wait for their call. Use them, or try later.',
  ),
  total: Failure.refusal(503, 'Too many files wait on this server. Try again later.'),
  store: Failure.refusal(503, 'Uploads cannot be stored right now. Try again later.'),
};

/** Takes the files that agents PUT to upload URLs. The URL is all the proof that they need. */
export class UploadEndpoint {
  private readonly prefix: string;
  private readonly maxBytes: number;

  constructor(
    private readonly uploads: UploadStore,
    { path, limits }: Settings,
  ) {
    this.prefix = uploadsUnder(path);
    this.maxBytes = limits.maxBinaryBytes;
  }

  mount(platform: Platform): void {
    platform.answerFirst(
      (request) => this.tokenOf(request) !== undefined && !dispatchOf(request),
      (request, response) => void this.answer(request, response),
    );
  }

  private tokenOf({ url = '' }: IncomingMessage): string | undefined {
    return url.startsWith(this.prefix) ? TOKEN.exec(url.slice(this.prefix.length))?.[0] : undefined;
  }

  private async answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const size = await this.receive(request).catch((error: unknown) => {
      logError('The store could not keep an upload', error);
      return REFUSALS.store;
    });
    // What is left drains away, so that a client which is still sending gets the answer.
    request.resume();
    const refusal = size instanceof Failure ? size : undefined;
    const headers = { 'content-type': 'application/json', ...refusal?.refusal?.headers };
    response.statusCode = refusal?.status ?? 200;
    for (const [name, value] of Object.entries(headers)) response.setHeader(name, value);
    response.end(JSON.stringify(refusal ? { error: refusal.message } : { size }));
  }

  /** Gives the size of the file that it stored. */
  private async receive(request: IncomingMessage): Promise<number | Failure> {
    const { method, headers } = request;
    if (method !== 'PUT') return REFUSALS.method;
    const ticket = this.uploads.tickets.read(this.tokenOf(request)!);
    if (!ticket) return REFUSALS.forged;
    if (ticket.expires <= Date.now()) return REFUSALS.expired;
    const isForm = essenceOf(headers['content-type'] ?? '') === 'multipart/form-data';
    if (isForm || (headers['content-encoding'] ?? 'identity') !== 'identity')
      return REFUSALS.wrapped;
    if (Number(headers['content-length']) > this.maxBytes) return this.tooLarge();

    if (!(await this.uploads.open(ticket))) return REFUSALS.used;
    let size: number | Failure | undefined;
    try {
      return (size = await this.store(request, ticket));
    } finally {
      if (typeof size !== 'number') await this.uploads.reopen(ticket);
    }
  }

  private async store(
    request: IncomingMessage,
    { slot, account }: Ticket,
  ): Promise<number | Failure> {
    const declared = request.headers['content-length'];
    const reserved = await this.uploads.reserve(account, Number(declared ?? this.maxBytes));
    if (typeof reserved === 'string') return REFUSALS[reserved];
    let room = reserved;
    let isStored = false;
    try {
      const bytes = await this.read(request);
      if (bytes instanceof Failure) return bytes;
      if (declared !== undefined && bytes.length !== Number(declared)) return REFUSALS.broken;
      room = await this.uploads.shrink(room, bytes.length);
      await this.uploads.put({ slot, bytes, room });
      isStored = true;
      return bytes.length;
    } finally {
      if (!isStored) await this.uploads.release(room);
    }
  }

  private async read(request: IncomingMessage): Promise<Buffer | Failure> {
    const file = new GrowingBuffer(this.maxBytes);
    try {
      for await (const chunk of request.iterator({ destroyOnReturn: false }))
        if (!file.append(chunk as Buffer)) return this.tooLarge();
    } catch {
      return REFUSALS.broken;
    }
    return file.bytes;
  }

  private tooLarge(): Failure {
    return Failure.refusal(413, `The file is over limits.maxBinaryBytes (${this.maxBytes} bytes).`);
  }
}
