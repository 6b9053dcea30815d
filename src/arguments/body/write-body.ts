import { Failure } from '../../common/failure.js';
import { isRecord } from '../../common/objects.js';
import type { BoundArguments } from '../../routing/target.js';
import { asText, type Refuse } from '../binding/as-text.js';
import { isRequired, mustBe, quoted, shortList } from '../binding/problem-text.js';
import type { BodyFormat, BodyWriter } from './body-format.js';
import { encodeMultipart, toFormFields } from './encode-form.js';
import { FileBody } from './file-body.js';
import { listedFiles, MAX_FILES, readFile, type SentFile } from './read-files.js';

export const withBytes = (
  bound: BoundArguments,
  { type, bytes }: { type: string; bytes: Uint8Array },
): BoundArguments => ({
  ...bound,
  body: bytes,
  headers: { ...bound.headers, 'content-type': type },
});

export function travelsAsForm(body: unknown, format: BodyFormat): boolean {
  if (!format.isJsonWithoutFiles) return format.kind === 'form' || format.kind === 'multipart';
  return isRecord(body) && format.files.some(({ name }) => listedFiles(body[name]).length > 0);
}

/** Writes the body as the route takes it. One that holds files becomes a `FileBody`. */
export function writeBody(bound: BoundArguments, writer: BodyWriter): BoundArguments {
  const problems: string[] = [];
  const refuse: Refuse = (path, clause) => void problems.push(`${quoted(path)} ${clause}`);
  const { kind, mediaTypes } = writer.format;
  const written =
    kind === 'json'
      ? { ...bound, headers: { ...bound.headers, 'content-type': mediaTypes[0]! } }
      : (kind === 'text' || kind === 'bytes' ? writeWhole : writeForm)(bound, writer, refuse);
  if (problems.length > 0) throw Failure.invalidArguments(shortList(problems));
  return written;
}

function writeWhole(bound: BoundArguments, writer: BodyWriter, refuse: Refuse): BoundArguments {
  const { format, isWrapped } = writer;
  const value = isWrapped ? (bound.body as { body?: unknown }).body : bound.body;
  if (value === undefined || value === null) throw Failure.invalidArguments([isRequired('body')]);
  if (format.kind === 'text') {
    if (typeof value === 'object') throw Failure.invalidArguments([mustBe('body', 'string')]);
    const bytes = Buffer.from(asText(value, 'body', refuse));
    return withBytes(bound, { type: format.mediaTypes[0]!, bytes });
  }
  const listed = listedFiles(value);
  if (listed.length !== 1) refuse('body', 'takes one file.');
  const file = listed.length === 1 && readFile(listed[0], 'body', 'body', refuse);
  return { ...bound, body: file && new FileBody(writer, [], [file]) };
}

function writeForm(bound: BoundArguments, writer: BodyWriter, refuse: Refuse): BoundArguments {
  const { format, isNested, getArgumentKeys } = writer;
  const toArgumentPath = (field: string): string => getArgumentKeys(field).join('.');
  const values = { ...(bound.body as Record<string, unknown>) };
  const files: SentFile[] = [];
  for (const { name, isList, maxCount } of format.files) {
    const path = toArgumentPath(name);
    const listed = listedFiles(values[name]);
    delete values[name];
    if (maxCount === 1 && listed.length > 1) refuse(path, 'takes one file.');
    else if (files.length + listed.length > MAX_FILES)
      refuse(path, `makes the call hold more than ${MAX_FILES} files. Send fewer.`);
    else {
      const at = (index: number): string => (isList ? `${path}[${index}]` : path);
      files.push(...listed.flatMap((one, index) => readFile(one, name, at(index), refuse) ?? []));
    }
  }
  if (files.length === 0 && format.isJsonWithoutFiles) return { ...bound, body: values };

  const { pairs, empty } = toFormFields(values, isNested, (field, clause) =>
    refuse(toArgumentPath(field), clause),
  );
  for (const field of writer.writes ? empty : [])
    refuse(
      toArgumentPath(field),
      'holds an empty list or object, which a form cannot carry. Give it a value, or leave it out.',
    );
  const lost = shortList(empty.map((field) => quoted(toArgumentPath(field)))).join(', ');
  const notice = `A form cannot carry the empty list or object in ${lost}, so the app did not get it.`;
  const told = lost ? { ...bound, notices: [...(bound.notices ?? []), notice] } : bound;
  if (files.length > 0) return { ...told, body: new FileBody(writer, pairs, files) };
  if (format.kind === 'multipart') return withBytes(told, encodeMultipart(pairs, []));
  const bytes = Buffer.from(new URLSearchParams(pairs).toString());
  return withBytes(told, { type: format.mediaTypes[0]!, bytes });
}
