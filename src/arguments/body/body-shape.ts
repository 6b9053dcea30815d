import { createObjectShape, type Field, type Shape } from '../../schema/shape.js';
import type { SignatureContext } from '../signature/signature-context.js';
import type { BodyFormat } from './body-format.js';
import { isBinary, type FileField } from './file-fields.js';

const text = (name: string, description: string, required = false): Field => ({
  name,
  required,
  shape: { type: 'string', description },
});

const FILE = createObjectShape({
  fields: [
    text('name', 'File name.', true),
    text('mimeType', 'By default, as the name implies.'),
    text('text', 'Content, as text.'),
    text('data', 'Content, in base64.'),
    text('upload', 'From an upload_required error.'),
  ],
});
const HOW_TO_SEND =
  'Give one of text, data and upload; for a large file none, to get an upload URL.';

function describeFileField({ isList, maxCount, description, maxSize, fileType }: FileField): Shape {
  const notes = [
    HOW_TO_SEND,
    ...(maxSize === undefined ? [] : [`Under ${maxSize} bytes.`]),
    ...(fileType === undefined ? [] : [`Its type must match ${String(fileType)}.`]),
  ];
  if (!isList) return { ...FILE, description, notes };
  const keywords = maxCount === undefined ? undefined : { maxItems: maxCount };
  return { type: 'array', items: FILE, keywords, description, notes };
}

/** A body of text or bytes, as one argument. */
export function wholeBodyShape({ kind, mediaTypes }: BodyFormat, declared: Shape = {}): Shape {
  const types = mediaTypes.join(' or ');
  const { description } = declared;
  if (kind === 'bytes')
    return { ...FILE, description, notes: [`A file of ${types}.`, HOW_TO_SEND] };
  const keywords =
    declared.type === 'string' && !isBinary(declared) ? declared.keywords : undefined;
  return {
    type: 'string',
    description,
    keywords,
    notes: [`The text itself, as ${mediaTypes[0]}.`],
  };
}

/** The body of a form, or of JSON under another media type, with its file fields. */
export function fieldsShape(
  format: BodyFormat,
  declared: Shape | undefined,
  { problems }: SignatureContext,
): Shape {
  const { kind, files, isJsonWithoutFiles } = format;
  const unknown = {
    fields: [],
    rest: {},
    isUnknown: true,
    warning: 'nothing describes the fields of its body, so any argument is accepted. Set `body`.',
  };
  if (kind === 'json') return declared ?? createObjectShape(unknown);
  if (declared?.type && declared.type !== 'object')
    problems.push(`its body is of type ${declared.type}, and a form has fields. Use a DTO class.`);

  const content = declared?.object?.content ?? (files.length > 0 ? { fields: [] } : unknown);
  const others = content.fields
    .filter(({ name, shape }) => !isBinary(shape) && !files.some((file) => file.name === name))
    .map((field) => ({
      ...field,
      textual: true,
      shape: isJsonWithoutFiles ? field.shape : { ...field.shape, nullable: false },
    }));
  const fileFields = files.map((file) => ({
    name: file.name,
    required: file.isRequired,
    shape: describeFileField(file),
  }));
  return createObjectShape({ ...content, fields: [...others, ...fileFields] });
}
