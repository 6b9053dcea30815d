import { parsePath, type Path } from '../common/dotted-path.js';
import type { JsonPart } from '../json/json-part.js';
import { isValidJson } from '../json/scanner.js';
import { hashText } from '../store/keys.js';
import { counted, writePath } from './describe-part.js';
import { badSelection } from './follow-path.js';

/**
 * The `list` argument of a continuation: which list is being read, how long it was, and a hash of
 * the last element shown. Each part calls the tool again, so this detects a list that has changed.
 */
export interface Bookmark {
  /** The list's path from the root of the route's response. */
  readonly path: Path;
  readonly total: number;
  readonly lastShown: string;
}

const ID_KEYS = ['id', '_id', 'uuid', 'key'];

/**
 * Hashes an element's id if it has one, so that an edited element does not look like a shifted
 * list.
 */
export function hashElement(element: JsonPart | undefined): string {
  const id =
    element?.kind === 'object' ? ID_KEYS.map((key) => element.child(key)).find(Boolean) : undefined;
  return hashText(element?.label || (id ?? element)?.text || '')
    .replace(/[_-]/g, '')
    .slice(0, 4);
}

export function writeBookmark({ path, total, lastShown }: Bookmark): string {
  const written = writePath(path);
  return `${typeof written === 'string' ? written : JSON.stringify(written)}@${total}.${lastShown}`;
}

export function readBookmark(text: string): Bookmark {
  const [, path, total, lastShown] = /^(.*)@(\d+)\.(\w{4})$/s.exec(text) ?? [];
  if (path === undefined)
    throw badSelection('"list" must be as "next" gave it. Copy it, or leave it out.');
  const keys =
    path.startsWith('[') && isValidJson(Buffer.from(path)) ? JSON.parse(path) : parsePath(path);
  return { path: keys, total: Number(total), lastShown: lastShown! };
}

export const describeListChange = (before: number, now: number): string =>
  `The list has changed since the last part (it had ${counted(before, 'element')}, and has ${now}), so some may be missed or repeated. To be sure of all, start again without "offset" and "list".`;
