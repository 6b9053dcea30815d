import { FileBody } from '../../arguments/body/file-body.js';
import type { SentFile } from '../../arguments/body/read-files.js';
import { withBytes } from '../../arguments/body/write-body.js';
import { quoted } from '../../arguments/binding/problem-text.js';
import { identityOf, ownerOf } from '../../authorization/caller.js';
import { resourceOf } from '../../authorization/oauth.js';
import { ArgumentError } from '../../common/argument.error.js';
import { logError } from '../../common/log-error.js';
import { Failure } from '../../results/failure.js';
import type { BoundArguments } from '../../routing/target.js';
import { StoreUnavailableError } from '../../store/store-unavailable.error.js';
import { NOT_RUN, type ShowArguments } from '../approval.js';
import { Asking, type Call } from '../call.js';
import type { StoredFile } from './upload-store.js';
import { uploadsUnder } from './upload-tickets.js';

const UNAVAILABLE = `Uploads cannot be read right now. ${NOT_RUN} Try again later.`;

export const filesOf = ({ body }: BoundArguments): FileBody | undefined =>
  body instanceof FileBody ? body : undefined;

/**
 * Writes a body that holds files, and runs the call with it. Uploaded files are used up by a
 * success, and otherwise wait for the next try.
 */
export async function callWithFiles<Result>(
  call: Call,
  bound: BoundArguments,
  body: FileBody,
  run: (
    call: Call,
    bound: BoundArguments,
    show: ShowArguments,
  ) => Promise<Result | Asking | Failure>,
): Promise<Result | Asking | Failure> {
  const uploads = call.server.uploads!;
  const outside = body.files.filter(({ bytes }) => !bytes);
  checkUploads(call, outside);
  // Nobody should upload a file for a call that cannot be made.
  call.entry.target.urlFor(bound.params, bound.query);
  const missing = outside.filter(({ upload }) => !upload);
  if (missing.length > 0) return askForUploads(call, body, missing);

  const taken = new Map<string, StoredFile>();
  let isUsedUp = false;
  try {
    const failure = await takeUploads(call, outside, taken);
    if (failure) return failure;
    const written = await body.write((upload) => taken.get(upload)!.bytes);
    const show: ShowArguments = (args) => body.withoutContent(args, written.files);
    const result = await run(call, withBytes(bound, written), show);
    isUsedUp = !(result instanceof Failure || result instanceof Asking);
    return result;
  } finally {
    const settle = (file: StoredFile): Promise<void> =>
      (isUsedUp ? uploads.release(file.room) : uploads.put(file)).catch((error: unknown) =>
        logError('The store could not update an upload', error),
      );
    await Promise.all([...taken.values()].map(settle));
  }
}

function checkUploads({ caller }: Call, outside: readonly SentFile[]): void {
  const problems = outside.flatMap(({ path, upload }, index) => {
    if (caller.transport === 'stdio')
      return `${quoted(path)} needs "text" or "data", since stdio has no upload URLs.`;
    const isRepeated = upload && outside.findIndex((one) => one.upload === upload) < index;
    return isRepeated ? `${quoted(path)} repeats an "upload", and each serves one file.` : [];
  });
  if (problems.length > 0) throw new ArgumentError(problems);
}

const holderOf = ({ server, caller, entry }: Call): string =>
  JSON.stringify([identityOf(caller, server.settings), entry.info.name]);

function askForUploads(call: Call, body: FileBody, files: readonly SentFile[]): Failure {
  const { settings, uploads: store } = call.server;
  const account = ownerOf(call.caller);
  const base = uploadsUnder(resourceOf(settings, call.caller.request));
  const uploads = files.map(({ name }) => {
    const { token, upload } = store!.tickets.issue(holderOf(call), account);
    return { name, url: base + token, upload };
  });
  const routeLimit = Math.max(...files.map((file) => body.maxBytesOf(file)));
  const message =
    `${NOT_RUN} PUT each file's bytes to its url, as with \`curl -T <file> <url>\`, then repeat the call ` +
    `with { name, upload } for that file. A url needs no credentials, is for one file of at most ` +
    `${Math.min(routeLimit, settings.limits.maxBinaryBytes)} bytes, and expires in ${Math.ceil(settings.confirmation.ttlMs / 1000)} s.`;
  return new Failure({
    error: { status: 428, message, code: 'upload_required', details: { uploads } },
  });
}

async function takeUploads(
  call: Call,
  files: readonly SentFile[],
  taken: Map<string, StoredFile>,
): Promise<Failure | undefined> {
  const uploads = call.server.uploads!;
  const absent: string[] = [];
  try {
    for (const { upload, path } of files) {
      const file = await uploads.take(uploads.tickets.slotOf(holderOf(call), upload!));
      if (file) taken.set(upload!, file);
      else absent.push(quoted(path));
    }
  } catch (error) {
    if (!(error instanceof StoreUnavailableError)) throw error;
    logError('The store could not give an upload', error);
    return Failure.of(503, 'upload_unavailable', UNAVAILABLE);
  }
  if (absent.length === 0) return undefined;
  return Failure.of(
    404,
    'upload_not_found',
    `No file waits for ${absent.join(', ')}: none was PUT to its url, or it has expired, was used, or is for another tool or caller. ${NOT_RUN} Leave out "upload" to get a new url.`,
  );
}
