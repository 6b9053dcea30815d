import { quoted } from '../arguments/binding/problem-text.js';
import { FileBody } from '../arguments/body/file-body.js';
import type { SentFile } from '../arguments/body/read-files.js';
import { withBytes } from '../arguments/body/write-body.js';
import { getIdentityKey } from '../authorization/caller.js';
import { getResourceUrl } from '../authorization/oauth.js';
import type { Tool } from '../catalog/catalog.interface.js';
import { Failure, NOT_RUN } from '../common/failure.js';
import { logError } from '../common/log-error.js';
import type { Call, NextStep, Step, ToolCall } from '../invocation/call.js';
import {
  describeMemoryShortage,
  getProcessMemory,
  statusForShortage,
} from '../quota/process-memory.js';
import { withNotices, type ToolSuccess } from '../results/tool-success.js';
import { StoreUnavailableError } from '../store/store-unavailable.error.js';
import type { StoredFile, UploadStore } from './upload-store.js';
import { uploadsUnder } from './upload-tickets.js';

const UNAVAILABLE = `Uploads cannot be read right now. ${NOT_RUN} Try again later.`;

/**
 * Writes a body that holds files, including those uploaded beforehand. A successful call uses up
 * the uploads. After a failure they are put back for the next try.
 */
export class SendFiles implements Step {
  constructor(private readonly uploads: UploadStore) {}

  appliesTo({ signature }: Tool): boolean {
    return Boolean(signature.takesFiles);
  }

  async run(call: ToolCall, next: NextStep): Promise<ToolSuccess> {
    const { bound } = call;
    const { body } = bound;
    if (!(body instanceof FileBody)) return next(call);

    const notInline = body.files.filter(({ bytes }) => !bytes);
    checkUploads(call, notInline);
    // Build the URL first. It throws for an invalid call, for which nobody should upload a file.
    call.entry.target.urlFor(bound.params, bound.query);
    const missing = notInline.filter(({ upload }) => !upload);
    if (missing.length > 0) throw this.askForUploads(call, body, missing);

    const taken = new Map<string, StoredFile>();
    let result: ToolSuccess | undefined;
    try {
      await this.takeUploads(call, notInline, taken);
      const written = await body.write((upload) => taken.get(upload)!.bytes);
      result = await next({
        ...call,
        bound: withBytes({ fileCount: body.expectedCount, ...bound }, written),
        showArguments: (args) => body.withoutContent(args, written.files),
      });
      return withNotices(result, body.describeDropped(result.source?.response.dispatch.request));
    } finally {
      await Promise.all([...taken.values()].map((file) => this.settle(file, Boolean(result))));
    }
  }

  private askForUploads(call: Call, body: FileBody, files: readonly SentFile[]): Failure {
    const { settings } = call.server;
    const base = uploadsUnder(getResourceUrl(settings, call.caller.request));
    const uploads = files.map(({ name }) => {
      const { token, upload } = this.uploads.tickets.issue(
        getUploadHolder(call),
        call.caller.holdings.account.id,
      );
      return { name, url: base + token, upload };
    });
    const routeLimit = Math.max(...files.map((file) => body.getMaxBytes(file)));
    const message =
      `${NOT_RUN} PUT each file's bytes to its url, as with \`curl -T <file> <url>\`, then repeat the call ` +
      `with { name, upload } for that file. A url needs no credentials, is for one file of at most ` +
      `${Math.min(routeLimit, settings.limits.maxBinaryBytes)} bytes, and expires in ${Math.ceil(settings.confirmation.ttlMs / 1000)} s.`;
    return Failure.of(428, 'upload_required', message, { uploads });
  }

  /** Adds each file to `taken` at once, so that it is put back even if a later one is missing. */
  private async takeUploads(
    call: Call,
    files: readonly SentFile[],
    taken: Map<string, StoredFile>,
  ): Promise<void> {
    const absent: string[] = [];
    try {
      for (const { upload, path } of files) {
        const file = await this.uploads.take(
          this.uploads.tickets.deriveSlot(getUploadHolder(call), upload!),
        );
        if (!file) absent.push(quoted(path));
        else {
          taken.set(upload!, file);
          chargeFile(call, file);
        }
      }
    } catch (error) {
      if (!(error instanceof StoreUnavailableError)) throw error;
      logError('The store could not give an upload', error);
      throw Failure.of(503, 'upload_unavailable', UNAVAILABLE);
    }
    if (absent.length === 0) return;
    throw Failure.of(
      404,
      'upload_not_found',
      `No file waits for ${absent.join(', ')}: none was PUT to its url, or it has expired, was used, gave way to newer files, or is for another tool or caller. ${NOT_RUN} Leave out "upload" to get a new url.`,
    );
  }

  private settle(file: StoredFile, isUsedUp: boolean): Promise<void> {
    const update = isUsedUp ? this.uploads.release(file) : this.uploads.putBack(file);
    return update.catch((error: unknown) =>
      logError('The store could not update an upload', error),
    );
  }
}

function chargeFile({ caller: { holdings } }: Call, { bytes }: StoredFile): void {
  const { buffers } = getProcessMemory();
  const charge = buffers.charge(holdings.account, bytes.length);
  if (typeof charge !== 'string') return void holdings.add(charge);
  const full = describeMemoryShortage(buffers, charge, 'files in use');
  throw Failure.of(statusForShortage(charge), 'no_memory', `${full} ${NOT_RUN} Try again later.`);
}

function checkUploads({ caller }: Call, files: readonly SentFile[]): void {
  const problems = files.flatMap(({ path, upload }, index) => {
    if (caller.transport === 'stdio')
      return `${quoted(path)} needs "text" or "data", since stdio has no upload URLs.`;
    const isRepeated = upload && files.findIndex((one) => one.upload === upload) < index;
    return isRepeated ? `${quoted(path)} repeats an "upload", and each serves one file.` : [];
  });
  if (problems.length > 0) throw Failure.invalidArguments(problems);
}

/** An upload serves only the caller and the tool that asked for its URL. */
const getUploadHolder = ({ server, caller, entry }: Call): string =>
  JSON.stringify([getIdentityKey(caller, server.settings), entry.info.name]);
