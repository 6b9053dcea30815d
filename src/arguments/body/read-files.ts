import { isMediaType } from '../../common/media-type.js';
import { isRecord } from '../../common/objects.js';
import { asText, type Refuse } from '../binding/as-text.js';
import { childPath } from '../binding/problem-text.js';
import { readBack } from '../binding/read-back.js';
import { decodeData } from './decode-data.js';

/** A file argument, checked. With neither `bytes` nor `upload`, it asks for an upload URL. */
export interface SentFile {
  /** The form field, under the app's name. */
  readonly field: string;
  /** Where it is among the arguments, under the agent's names. */
  readonly path: string;
  readonly name: string;
  /** The media type that the agent gave, if any. */
  readonly mimeType?: string;
  readonly isText: boolean;
  readonly bytes?: Buffer;
  readonly upload?: string;
}

export const MAX_FILES = 100;
const MAX_NAME_LENGTH = 255;
const CONTENT = ['text', 'data', 'upload'] as const;
const KEYS = ['name', 'mimeType', ...CONTENT] as const;
const BASE64_URL = /^\s*data:[\w.+-]*\/?[^\s,]{0,255},\S*\s*$/;
const FORM = 'A file has "name", perhaps "mimeType", and one of "text", "data" and "upload".';

function parsed(value: unknown): unknown {
  // Allow two levels: a list, and the files in it.
  const read = typeof value === 'string' ? readBack(value, 2) : undefined;
  return typeof read === 'object' ? read : value;
}

/**
 * Normalises a file argument to a list. It may be one file or a list, and either may be JSON text.
 */
export function listedFiles(value: unknown): unknown[] {
  const list = [parsed(value)].flat().filter((one) => one !== undefined && one !== null);
  return list.slice(0, MAX_FILES + 1).map(parsed);
}

/** Checks one file argument. Its messages never quote a value, which may be the file's content. */
export function readFile(
  sent: unknown,
  field: string,
  path: string,
  refuse: Refuse,
): SentFile | undefined {
  if (!isRecord(sent)) {
    refuse(path, `must be an object. ${FORM}`);
    return undefined;
  }
  const given: Partial<Record<(typeof KEYS)[number], string>> = {};
  let isWellFormed = true;
  const fault: Refuse = (key, clause) => {
    isWellFormed = false;
    refuse(childPath(path, key), clause);
  };
  for (const [key, value] of Object.entries(sent)) {
    const known = KEYS.find((one) => one === key);
    if (value === null || value === undefined) continue;
    if (!known) {
      fault(key.slice(0, 20), `is unknown. ${FORM}`);
      break;
    }
    if (typeof value === 'string') given[known] = asText(value, key, fault);
    else fault(key, 'must be a string.');
  }
  if (!isWellFormed) return undefined;

  const { name = '', text, data } = given;
  // Parsers keep only the last segment of a name, and drop the file if that is empty.
  if (/(^|[/\\])\.{0,2}$/.test(name.trim()))
    fault('name', 'must name a file, as "notes.txt" does.');
  else if (name.length > MAX_NAME_LENGTH) fault('name', `is over ${MAX_NAME_LENGTH} characters.`);

  // Models that must fill in every key send "" for those that they do not use.
  const used = CONTENT.filter((key) => given[key]);
  if (used.length > 1) fault(used[1]!, `cannot be sent beside "${used[0]}". Send one of them.`);
  if (text && BASE64_URL.test(text))
    fault('text', 'is a data: URL, whose characters would be stored. Send it as "data".');
  else if (text && isPathTo(text, name))
    fault(
      'text',
      'is where the file is, and the server reads no path or URL. Send the content, or only "name" to get an upload URL.',
    );
  const decoded = data ? decodeData(data) : undefined;
  if (data && !decoded) fault('data', whyNotData(data));
  const mimeType = given.mimeType?.trim() || decoded?.mimeType;
  if (mimeType && (!isMediaType(mimeType) || mimeType.includes('*')))
    fault('mimeType', 'must be a media type, such as "text/plain".');
  if (!isWellFormed) return undefined;

  const upload = given.upload?.trim() || undefined;
  // Exactly one empty key means an empty file. Several mean that the model filled in unused keys.
  const isEmpty =
    CONTENT.filter((key) => key in given).length === 1 && (text === '' || data === '');
  const isText = Boolean(text) || (isEmpty && text === '');
  const inline = isText || isEmpty ? Buffer.from(text ?? '') : undefined;
  const bytes = upload ? undefined : (decoded?.bytes ?? inline);
  return { field, path, name, mimeType, isText, bytes, upload };
}

/** Whether a text is only the path or the URL of the file, as models send in place of its content. */
const isPathTo = (text: string, name: string): boolean =>
  /^(?:[~.]{0,2}\/|[a-z]:\\|[a-z]{3,8}:\/\/).*$/i.test(text) &&
  (text.endsWith(`/${name}`) || text.endsWith(`\\${name}`));

function whyNotData(data: string): string {
  return /^\s*[a-z]{3,8}:\/\//i.test(data)
    ? 'is a URL, and the server fetches none. Send the content, or only "name" to get an upload URL.'
    : 'is not whole, valid base64. Send plain text as "text", or only "name" to get an upload URL.';
}
