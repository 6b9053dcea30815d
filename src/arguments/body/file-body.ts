import { extname } from 'node:path';
import { Failure } from '../../common/failure.js';
import { stripMediaParameters } from '../../common/media-type.js';
import { listKeptFiles } from '../../nest/uploads.js';
import { childPath, quoted } from '../binding/problem-text.js';
import type { BodyWriter } from './body-format.js';
import { encodeMultipart, type FormFields, type FormFile } from './encode-form.js';
import type { SentFile } from './read-files.js';

type Arguments = Record<string, unknown>;

const ANY_BYTES = 'application/octet-stream';

/** A body that holds files. It is written later, once any uploaded files have been fetched. */
export class FileBody {
  constructor(
    private readonly writer: BodyWriter,
    private readonly pairs: FormFields['pairs'],
    readonly files: readonly SentFile[],
  ) {}

  /** How many files the interceptor must give to the handler's parameter, if there are both. */
  get expectedCount(): number | undefined {
    const { hasInterceptor, isTakenByParameter } = this.writer.format;
    return hasInterceptor && isTakenByParameter ? this.files.length : undefined;
  }

  /**
   * Tells of files that are gone from the adapter's `request`. For a handler with no parameter for
   * them, that is no reason to refuse: another interceptor may have stored and removed them.
   */
  describeDropped(request: object | undefined): string[] {
    if (!this.writer.format.hasInterceptor || !request) return [];
    const kept = listKeptFiles(request);
    const sent = this.files.length;
    if (kept.length >= sent) return [];
    return [
      `The app dropped ${sent - kept.length} of ${sent} files, perhaps for their type, and ran without them.`,
    ];
  }

  /** The most bytes that the route's own pipe is known to take for this file. */
  getMaxBytes({ field }: SentFile): number {
    const { maxSize = Infinity } =
      this.writer.format.files.find(({ name }) => name === field) ?? {};
    return maxSize - 1;
  }

  async write(
    readUpload: (upload: string) => Uint8Array,
  ): Promise<{ type: string; bytes: Uint8Array; files: FormFile[] }> {
    const { lookup } = await import('mime-types');
    const files = this.files.map(({ field, name, mimeType, isText, bytes, upload }) => ({
      field,
      name,
      mimeType:
        mimeType ??
        (typeOfName(lookup(extname(name)), isText) || (isText ? 'text/plain' : ANY_BYTES)),
      bytes: bytes ?? readUpload(upload!),
    }));
    if (this.writer.format.kind === 'multipart')
      return { ...encodeMultipart(this.pairs, files), files };
    const file = { ...files[0]!, mimeType: this.acceptedType(files[0]!.mimeType) };
    return { type: file.mimeType, bytes: file.bytes, files: [file] };
  }

  /** The arguments with each file replaced by its name, type and size, for a person to read. */
  withoutContent(args: Arguments, files: readonly (FormFile | SentFile)[] = this.files): Arguments {
    const { format, getArgumentKeys } = this.writer;
    const fields = format.kind === 'bytes' ? [{ name: 'body', isList: false }] : format.files;
    return fields.reduce((shown, { name: field, isList }) => {
      const own = files
        .filter((file) => file.field === field)
        .map(({ name, mimeType, bytes }) => ({ name, mimeType, size: bytes?.length }));
      return replaced(shown, getArgumentKeys(field), isList || own.length > 1 ? own : own[0]);
    }, args);
  }

  /** Chooses the content type for a file that is sent as the whole body. */
  private acceptedType(own: string): string {
    const { mediaTypes } = this.writer.format;
    if (
      mediaTypes.some((accepted) =>
        covers(stripMediaParameters(accepted), stripMediaParameters(own)),
      )
    )
      return own;
    const { path, mimeType: stated } = this.files[0]!;
    const plain = mediaTypes.filter((one) => !one.includes('*'));
    const isTheOnlyChoice = !stated && mediaTypes.length === 1;
    const type = plain.find((one) => isTheOnlyChoice || stripMediaParameters(one) === ANY_BYTES);
    if (type) return type;
    throw Failure.invalidArguments([
      `${quoted(childPath(path, 'mimeType'))} must be ${mediaTypes.join(' or ')}.`,
    ]);
  }
}

function replaced(args: Arguments, keys: string[], value: unknown): Arguments {
  const [key, ...inner] = keys as [string, ...string[]];
  if (!Object.hasOwn(args, key)) return args;
  const own = inner.length > 0 ? replaced(args[key] as Arguments, inner, value) : value;
  return { ...args, [key]: own };
}

/** Ignores a video or audio type for text: the MIME table says that `.ts` is a video. */
const typeOfName = (type: string | false, isText: boolean): string | false =>
  type && !(isText && /^(video|audio)\//.test(type)) && type;

const covers = (accepted: string, type: string): boolean =>
  accepted === type || accepted === '*/*' || accepted === type.replace(/\/.*/, '/*');
