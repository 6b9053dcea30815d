import { parsePath } from '../common/dotted-path.js';
import type { JsonPart } from '../json/json-part.js';
import {
  describePart,
  describePath,
  collectKeys,
  listNames,
  quoteShort,
  takeSample,
} from './describe-part.js';
import { findCountedRows, type LocatedPart } from './main-list.js';

const MAX_EXPLAINED = 3;

/** Names the `fields` that matched nothing, and describes the value at which each path stopped. */
export function explainUnmatched(
  unmatched: readonly string[],
  root: JsonPart,
  list: LocatedPart,
): string {
  const places = new Set(
    unmatched.slice(0, MAX_EXPLAINED).map((one) => describeDeadEnd(one, root)),
  );
  const inList = list.part.kind === 'list' ? [] : ['*'];
  const meant = collectKeys(list.part.children()).find((key) => unmatched.includes(key));
  const hint = meant && `Paths start at the root: ${[...list.path, ...inList, meant].join('.')}.`;
  const named = `No field matches ${listNames(unmatched.map(quoteShort))}.`;
  return [named, ...(hint ? [hint] : []), ...places].join(' ');
}

function describeDeadEnd(field: string, root: JsonPart): string {
  const path: string[] = [];
  let part = findCountedRows(root) ?? root;
  for (const step of parsePath(field.trim()).filter((one) => one !== '*')) {
    const holders = part.kind === 'list' ? [...takeSample(part.children())] : [part];
    // Take the largest, because the first element's may be null or an empty list.
    const [child] = holders
      .flatMap((holder) => (holder.kind === 'object' && holder.child(step)) || [])
      .sort((a, b) => b.size - a.size);
    if (!child && part.kind === 'list' && /^\d+$/.test(step))
      return `"fields" takes no position in a list: leave out the ${step}, or use "at".`;
    if (!child) break;
    path.push(step);
    part = child;
  }
  return `${path.length > 0 ? describePath(path) : 'The result'} is ${describePart(part)}.`;
}
