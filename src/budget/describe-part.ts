import type { Path } from '../common/dotted-path.js';
import { clip } from '../common/text.js';
import type { JsonPart } from '../json/json-part.js';

const MAX_NAMES = 40;
const MAX_NAME_LENGTH = 64;
/** Elements may have different fields, so this many are sampled. */
const SAMPLE_SIZE = 20;

export const quoteShort = (text: string): string => JSON.stringify(clip(text, 2 * MAX_NAME_LENGTH));

export const counted = (count: number, noun: string): string =>
  `${count} ${noun}${count === 1 ? '' : 's'}`;

/** Writes a path as `at` takes it: dotted, or as a list of keys if that would be ambiguous. */
export const writePath = (path: Path): string | Path =>
  path.every((key) => /^[^.[\]\s]+$/.test(String(key))) && path[0] !== '$' ? path.join('.') : path;

export function describePath(path: Path): string {
  if (path.length === 0) return 'the result';
  if (path.length === 1 && typeof path[0] === 'number') return `element ${path[0]}`;
  const written = writePath(path);
  return typeof written === 'string' ? written : JSON.stringify(written);
}

export function listNames(names: readonly string[]): string {
  const shown = names.slice(0, MAX_NAMES).map((name) => clip(name, MAX_NAME_LENGTH));
  return [...shown, ...(names.length > MAX_NAMES ? ['…'] : [])].join(', ');
}

/** The first `SAMPLE_SIZE` parts. */
export function* takeSample(parts: Iterable<JsonPart>): Generator<JsonPart, void> {
  let sampled = 0;
  for (const part of parts) {
    if (sampled++ === SAMPLE_SIZE) return;
    yield part;
  }
}

/** The keys of these objects. It stops at one more than `listNames` shows. */
export function collectKeys(parts: Iterable<JsonPart>): string[] {
  const keys = new Set<string>();
  for (const part of takeSample(parts)) {
    if (part.kind !== 'object') continue;
    for (const { key } of part.children()) if (keys.add(key).size > MAX_NAMES) return [...keys];
  }
  return [...keys];
}

/** Describes a value for the agent, worded to complete "It is ...". */
export function describePart(part: JsonPart): string {
  if (part.kind === 'scalar') return clip(part.text, MAX_NAME_LENGTH);
  if (part.kind === 'string') return `a text of ${counted(part.string.length, 'character')}`;
  if (part.count === 0) return `an empty ${part.kind}`;
  if (part.kind === 'object')
    return `an object with ${counted(part.count, 'key')}: ${listNames(collectKeys([part]))}`;
  const fields = listNames(collectKeys(part.children()));
  return `a list of ${counted(part.count, 'element')}${fields && ` with the fields ${fields}`}`;
}
