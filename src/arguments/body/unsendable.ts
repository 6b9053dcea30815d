import {
  readClassHeaders,
  documentedMediaTypes,
  type RequestReaders,
} from '../../nest/request-readers.js';
import { listMetadataOwners } from '../signature/handler.metadata.js';
import type { PlaceShapes } from '../signature/read-places.js';
import { whyNoArgument } from '../signature/refused-options.js';
import type { SignatureContext } from '../signature/signature-context.js';
import { MULTIPART, type BodyFormat } from './body-format.js';
import type { FileField } from './file-fields.js';

/** The caller's own values of these are about the MCP request, so they never reach a route. */
const PRECONDITIONS = ['if-match', 'if-unmodified-since'];
const READS_ACCEPT =
  /\.headers\.accept\b|\.accepts\(|\bres\.format\(|(\.headers\[|\.(get|header)\()['"]accept['"]/i;
/** The methods of `@fastify/multipart` that give several files. */
const READS_SEVERAL_FILES = /\.(files|parts|saveRequestFiles)\(/;
const READS_UPLOAD = /\b(req|request)\.(files?|parts|saveRequestFiles)\b/;
const createReadPatterns = (place: string): { inDecorator: RegExp; inHandler: RegExp } => ({
  inDecorator: new RegExp(
    `(?<!this)\\.${place}\\b(?!\\()|\\{[\\w\\s,]*\\b${place}\\b[\\w\\s,]*\\}\\s*=`,
  ),
  inHandler: new RegExp(`\\breq\\.${place}\\b`),
});
const READS = { query: createReadPatterns('query'), body: createReadPatterns('body') };
/** `request[part]`, but not `request[USER_KEY]` or `request[constants.userKey]`. */
const READS_COMPUTED_PART = /(?:\b(?:req|request)|getRequest\(\))\[(?:[a-z]\w*|data\.\w+)\]/;

/** Code that takes the query out of the URL itself, as nestia's `@TypedQuery()` does. */
const parsesUrl = (code: string): boolean =>
  /(?:\b(?:req|request|raw)|getRequest\(\))\.(?:url|originalUrl)\b|\{[\w\s,]*\burl\b[\w\s,]*\}\s*=/.test(
    code,
  ) && /SearchParams|\.(?:search|query)\b|\bparse\w*\)?\(|['"]\?['"]/i.test(code);

/**
 * Warns about input that the route reads but no call can send, so that it would fail or do nothing.
 */
export function warnOfUnsendable(
  shapes: PlaceShapes,
  format: BodyFormat | undefined,
  readers: RequestReaders,
  context: SignatureContext,
): void {
  warnOfHeaders(readers, context);
  const { options, route, handler, warn } = context;
  if (options.inputJsonSchema) return;

  const { requestCode = '', decoratorCode, contract, takesRawBody } = readers;
  const findReader = (place: 'body' | 'query'): string | undefined => {
    if (place === 'query' && readers.isCrudList) return '@Crud()';
    if (contract) return isSchema(contract[place]) ? 'a ts-rest contract' : undefined;
    const { inDecorator, inHandler } = READS[place];
    const reads = (code: string, pattern: RegExp): boolean =>
      pattern.test(code) || (place === 'query' && parsesUrl(code));
    if (decoratorCode.some((code) => reads(code, inDecorator))) return 'a custom decorator';
    return reads(requestCode, inHandler) ? '@Req()' : undefined;
  };
  for (const place of ['query', 'body'] as const) {
    const canHaveIt = place === 'query' || !/^(GET|HEAD)$/.test(route!.method);
    const reader = canHaveIt && !shapes.has(place) && findReader(place);
    if (!reader) continue;
    warn(
      `unsent-${place}`,
      `it reads the ${place} through ${reader}, and the tool has no argument for it. Describe it with \`${place}\`.`,
    );
  }

  const hasArguments = shapes.has('query') || shapes.has('body');
  if (!hasArguments && decoratorCode.some((code) => READS_COMPUTED_PART.test(code))) {
    warn(
      'unsent-part',
      'a custom decorator reads a part of the request by a computed name, and the tool has no argument for it. If that part is the query or the body, describe it with `query` or `body`.',
    );
  }

  const code = [requestCode, ...decoratorCode].join();
  const readsUpload =
    READS_UPLOAD.test(code) ||
    (!shapes.has('body') &&
      documentedMediaTypes(listMetadataOwners(handler).slice(1)).includes(MULTIPART));
  if (readsUpload && !format?.files.length && !options.consumes) {
    warn(
      'unsent-file',
      "it reads an upload from the request, and the tool has no argument for it. Name the form field, as in `files: ['file']`.",
    );
  }
  const isDeclaredAsOne = ({ isList, maxCount }: FileField): boolean => !isList && !maxCount;
  if (READS_SEVERAL_FILES.test(code) && format?.files.some(isDeclaredAsOne)) {
    warn(
      'several-files',
      "it reads several files, and the tool offers one for each field. Give their number, as in `files: [{ name: 'photos', maxCount: 8 }]`.",
    );
  }
  const takesBuffer = context.handlerParameters.some(
    ({ kind, key, type }) => kind === 'body' && !key && type === Buffer,
  );
  const readsRaw = takesRawBody || /\.rawBody\b/.test(code);
  if (!format && (takesBuffer || (readsRaw && !shapes.has('body')))) {
    warn(
      'unsent-bytes',
      "it reads the raw body, and the tool cannot send one. Name its media type, as in `consumes: 'application/octet-stream'`.",
    );
  }
}

export const UNSENT_HEADER = 'unsent-header ';

/** Each header is a kind of warning of its own, since each has its own fix. */
export const describeUnsentHeader = (name: string): { kind: string; text: string } => ({
  kind: UNSENT_HEADER + name.toLowerCase(),
  text:
    `it needs the header ${name}, which no argument sets. Add \`headers: ['${name}']\`, unless ` +
    'the client sends it, or the authorizer or `credentials()` supplies it.',
});

/** ts-rest marks "no body" with a symbol or with null. */
const isSchema = (value: unknown): boolean => !!value && typeof value !== 'symbol';

function warnOfHeaders(
  { headers, requestCode, otherCode, decoratorCode }: RequestReaders,
  context: SignatureContext,
): void {
  const { options, handler, warn } = context;
  const documented = [...readClassHeaders(handler!.type), ...context.documentedIn('header')];
  const required = documented.flatMap((one) => (one.required ? String(one.name) : []));
  const needed = [...required, ...headers.filter((name) => PRECONDITIONS.includes(name))];
  const readsAccept =
    [...headers, ...required].some((name) => name.toLowerCase() === 'accept') ||
    READS_ACCEPT.test([requestCode, ...otherCode, ...decoratorCode].join());
  if (readsAccept && !options.accept) {
    warn(
      'unsent-accept',
      "it reads Accept, which a call sets to JSON. Name what it can give, as in `accept: ['text/csv', 'application/json']`.",
    );
  }
  const handled = new Set(options.headers?.map((name) => name.toLowerCase()));
  for (const name of needed) {
    // Skip headers that no argument may set, such as credentials, which the caller sends.
    if (handled.has(name.toLowerCase()) || whyNoArgument(name)) continue;
    handled.add(name.toLowerCase());
    const { kind, text } = describeUnsentHeader(name);
    warn(kind, text);
  }
}
