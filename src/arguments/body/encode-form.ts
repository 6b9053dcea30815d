import { randomUUID } from 'node:crypto';
import { asText, type Refuse } from '../binding/as-text.js';
import { hasOnlyIndexKeys, INDEX_KEYS } from '../binding/misread-query.js';
import { isCompound } from '../binding/query-style.js';
import { MULTIPART } from './body-format.js';

/** Express's parser refuses a longer form. */
const MAX_FIELDS = 1000;

export interface FormFields {
  readonly pairs: [name: string, value: string][];
  /** The fields that hold an empty list or object, which a form has no way to write. */
  readonly empty: string[];
}

export interface FormFile {
  readonly field: string;
  readonly name: string;
  readonly mimeType: string;
  readonly bytes: Uint8Array;
}

/** A form's text fields. `isNested` says that the app's parser reads `a[b]` as an object. */
export function toFormFields(
  values: Readonly<Record<string, unknown>>,
  isNested: boolean,
  refuse: Refuse,
): FormFields {
  const form: FormFields = { pairs: [], empty: [] };
  for (const field of Object.keys(values)) {
    const add = (key: string, value: unknown): void => {
      if (form.pairs.length > MAX_FIELDS || value === undefined) return;
      if (value === null) return refuse(field, 'holds null, which a form cannot carry.');
      if (!isCompound(value))
        return void form.pairs.push([asText(key, field, refuse), asText(value, field, refuse)]);
      const isPlainList = Array.isArray(value) && !value.some(isCompound);
      if (!isNested && !isPlainList) return add(key, JSON.stringify(value));
      if (hasOnlyIndexKeys(value)) refuse(field, INDEX_KEYS);
      const entries = Object.entries(value);
      if (entries.length === 0 && form.empty.at(-1) !== field) form.empty.push(field);
      // Parsers read a repeated name as a list but a single one as a plain value, so that needs
      // `[]`.
      const listKey = isNested && entries.length === 1 ? `${key}[]` : key;
      for (const [step, item] of entries) {
        if (/[[\]]|^$/.test(step)) refuse(field, 'has an empty key or one with a bracket in it.');
        add(isPlainList ? listKey : `${key}[${step}]`, item);
      }
    };
    // A parser would read `[role]`, from an empty name, as `role`.
    if (!/^[^[\]\p{Cc}]\P{Cc}*$/u.test(field)) refuse(field, 'cannot be the name of a form field.');
    add(field, values[field]);
    if (form.pairs.length <= MAX_FIELDS) continue;
    refuse(field, `makes the form longer than ${MAX_FIELDS} values. Send fewer.`);
    break;
  }
  return form;
}

/** Escapes a name as browsers do, and doubles backslashes, which parsers treat as escapes. */
const inQuotes = (name: string): string =>
  `"${name.replaceAll('\\', '\\\\').replace(/["\p{Cc}]/gu, encodeURIComponent)}"`;

/** Not `FormData`, which would rewrite the line breaks in every text field. */
export function encodeMultipart(
  pairs: FormFields['pairs'],
  files: readonly FormFile[],
): { type: string; bytes: Buffer } {
  const boundary = randomUUID();
  const head = (name: string): string =>
    `--${boundary}\r\nContent-Disposition: form-data; name=${inQuotes(name)}`;
  // Text fields come first, because a streaming parser sees only the fields before a file.
  const chunks = [
    ...pairs.map(([name, value]) => Buffer.from(`${head(name)}\r\n\r\n${value}\r\n`)),
    ...files.flatMap(({ field, name, mimeType, bytes }) => [
      Buffer.from(
        `${head(field)}; filename=${inQuotes(name)}\r\nContent-Type: ${mimeType}\r\n\r\n`,
      ),
      bytes,
      Buffer.from('\r\n'),
    ]),
    Buffer.from(`--${boundary}--\r\n`),
  ];
  return { type: `${MULTIPART}; boundary=${boundary}`, bytes: Buffer.concat(chunks) };
}
