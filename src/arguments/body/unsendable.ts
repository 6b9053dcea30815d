import {
  classHeadersOf,
  documentedMediaTypes,
  type RequestReaders,
} from '../../nest/request-readers.js';
import { ownersOf } from '../signature/handler.metadata.js';
import type { PlaceShapes } from '../signature/read-places.js';
import { whyNoArgument } from '../signature/refused-options.js';
import type { SignatureContext } from '../signature/signature-context.js';
import { MULTIPART, type BodyFormat } from './body-format.js';
import type { FileField } from './file-fields.js';

/** A caller's own are about the MCP request, so they never reach a route. */
const PRECONDITIONS = ['if-match', 'if-unmodified-since'];
const READS_ACCEPT =
  /\.headers\.accept\b|\.accepts\(|\bres\.format\(|(\.headers\[|\.(get|header)\()['"]accept['"]/i;
/** The methods of `@fastify/multipart` that give several files. */
const READS_SEVERAL_FILES = /\.(files|parts|saveRequestFiles)\(/;
const READS_UPLOAD = /\b(req|request)\.(files?|parts|saveRequestFiles)\b/;
const readsOf = (place: string): { inDecorator: RegExp; inHandler: RegExp } => ({
  inDecorator: new RegExp(
    `(?<!this)\\.${place}\\b(?!\\()|\\{[\\w\\s,]*\\b${place}\\b[\\w\\s,]*\\}\\s*=`,
  ),
  inHandler: new RegExp(`\\breq\\.${place}\\b`),
});
const READS = { query: readsOf('query'), body: readsOf('body') };

/** Warns of what the route reads and no call can send, which would fail or, worse, do nothing. */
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
  const readerOf = (place: 'body' | 'query'): string | undefined => {
    if (place === 'query' && readers.isCrudList) return '@Crud()';
    if (contract) return isSchema(contract[place]) ? 'a ts-rest contract' : undefined;
    const { inDecorator, inHandler } = READS[place];
    if (decoratorCode.some((code) => inDecorator.test(code))) return 'a custom decorator';
    return inHandler.test(requestCode) ? '@Req()' : undefined;
  };
  for (const place of ['query', 'body'] as const) {
    const canHaveIt = place === 'query' || !/^(GET|HEAD)$/.test(route!.method);
    const reader = canHaveIt && !shapes.has(place) && readerOf(place);
    if (!reader) continue;
    warn(
      `unsent-${place}`,
      `it reads the ${place} through ${reader}, and the tool has no argument for it. Describe it with \`${place}\`.`,
    );
  }

  const code = [requestCode, ...decoratorCode].join();
  const readsUpload =
    READS_UPLOAD.test(code) ||
    (!shapes.has('body') && documentedMediaTypes(ownersOf(handler).slice(1)).includes(MULTIPART));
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

/** ts-rest marks "no body" with a symbol or with null. */
const isSchema = (value: unknown): boolean => !!value && typeof value !== 'symbol';

function warnOfHeaders(
  { headers, requestCode, otherCode, decoratorCode }: RequestReaders,
  context: SignatureContext,
): void {
  const { options, handler, warn } = context;
  const documented = [...classHeadersOf(handler!.type), ...context.documentedIn('header')];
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
    // Credentials and the like are the caller's to send.
    if (handled.has(name.toLowerCase()) || whyNoArgument(name)) continue;
    handled.add(name.toLowerCase());
    warn(
      'unsent-header',
      `it needs the header ${name}, which no argument sets. Add \`headers: ['${name}']\`.`,
    );
  }
}
