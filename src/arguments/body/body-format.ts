import { stripMediaParameters, isTextual } from '../../common/media-type.js';
import { documentedMediaTypes, type RequestReaders } from '../../nest/request-readers.js';
import { listMetadataOwners } from '../signature/handler.metadata.js';
import type { SignatureContext } from '../signature/signature-context.js';
import { findFileFields, type FileField } from './file-fields.js';

export type BodyKind = 'json' | 'form' | 'multipart' | 'text' | 'bytes';

/** How a route's body is written, where that is not plain `application/json`. */
export interface BodyFormat {
  readonly kind: BodyKind;
  /** The first is sent, unless the body is a file that has another of these types. */
  readonly mediaTypes: readonly string[];
  readonly files: readonly FileField[];
  /** Whether one of Nest's upload interceptors parses it. They read `a[b]` as an object. */
  readonly hasInterceptor?: boolean;
  /** The handler has `@UploadedFile()` or `@UploadedFiles()`. */
  readonly isTakenByParameter?: boolean;
  /** A call with no file is sent as JSON, which keeps the types of its values. */
  readonly isJsonWithoutFiles?: boolean;
}

/** The settings for writing one tool's body. */
export interface BodyWriter {
  readonly format: BodyFormat;
  /** The app's parser reads a form's `a[b]` as an object. */
  readonly isNested: boolean;
  /** Whether a text or byte body arrives wrapped as `{ body }`, as it does in flat arguments. */
  readonly isWrapped: boolean;
  /** Whether the tool writes. If so, a value that a form cannot carry is refused. */
  readonly writes: boolean | undefined;
  /** The keys under which the agent sends a field of the body. */
  getArgumentKeys(this: void, field: string): string[];
}

export const MULTIPART = 'multipart/form-data';

export function classifyBody(mediaType: string): BodyKind {
  const essence = stripMediaParameters(mediaType);
  if (essence === 'application/json' || essence.endsWith('+json')) return 'json';
  if (essence === 'application/x-www-form-urlencoded') return 'form';
  if (essence === MULTIPART) return 'multipart';
  return isTextual(essence) && !essence.includes('*') ? 'text' : 'bytes';
}

const admitsJson = (mediaType: string): boolean =>
  /^(application\/(json|\*)|\*\/\*)$/.test(stripMediaParameters(mediaType));

/** `undefined` for plain JSON, and for no body. `hasBody` says that the route declares one. */
export function readBodyFormat(
  hasBody: boolean,
  readers: RequestReaders,
  context: SignatureContext,
): BodyFormat | undefined {
  const { options, handler, route, problems } = context;
  const documented = documentedMediaTypes(listMetadataOwners(handler));
  const declared = options.consumes ? [options.consumes] : documented;
  const kinds = declared.map(classifyBody);
  const { fields, isTakenByParameter, hasInterceptor } = findFileFields(
    kinds.includes('multipart'),
    context,
  );

  const option = options.consumes ? 'consumes' : options.files && 'files';
  if (option && /^(GET|HEAD)$/.test(route!.method))
    problems.push(`a ${route!.method} request has no body. Remove \`${option}\`.`);

  if (options.consumes && kinds[0] !== 'multipart') {
    if (options.files || isTakenByParameter) {
      problems.push(
        `it takes files in a form, which \`consumes: '${options.consumes}'\` cannot carry. Remove \`consumes\`.`,
      );
    }
    return { kind: kinds[0]!, mediaTypes: declared, files: [] };
  }
  if (options.consumes || fields.length > 0) {
    const takesJson = documented.some(admitsJson) || (hasInterceptor && !isTakenByParameter);
    const isJsonWithoutFiles = hasBody && takesJson && !options.consumes && !options.files;
    return {
      kind: 'multipart',
      mediaTypes: [MULTIPART],
      files: fields,
      hasInterceptor,
      isTakenByParameter,
      isJsonWithoutFiles,
    };
  }

  if (documented.length === 0) return undefined;
  // Send JSON even if a form is documented, because Nest parses both into the same body.
  if (documented.some(admitsJson) || kinds.includes('form') || kinds.includes('multipart'))
    return undefined;
  // `@ApiConsumes()` on a class covers its routes that read no body too.
  const mayRead = readers.takesRawBody || readers.requestCode || readers.decoratorCode.length > 0;
  const isOwn = documentedMediaTypes(listMetadataOwners(handler).slice(1)).length > 0;
  const isRead =
    hasBody ||
    (['POST', 'PUT', 'PATCH'].includes(route!.method) && (isOwn ? mayRead : readers.takesRawBody));
  const kind = (['json', 'bytes', 'text'] as const).find((one) => kinds.includes(one));
  if (!kind || !isRead) return undefined;
  // A body of bytes is a file, which may also have one of the text types.
  const mediaTypes = documented.filter((one) => kind === 'bytes' || classifyBody(one) === kind);
  return { kind, mediaTypes, files: [] };
}
