import type { Path } from '../common/dotted-path.js';
import type { JsonPart } from '../json/json-part.js';

/** Objects that all start with the same key are a map's elements, from this many on. */
const MIN_ALIKE = 8;
/** How many objects are searched for the list, the largest first. */
const MAX_VISITS = 200;

export interface LocatedPart {
  readonly part: JsonPart;
  readonly path: Path;
}

/** A value of up to this size is a small field, which is not cut. */
export const smallSize = (budget: number): number => Math.ceil(budget / 40);

/**
 * Whether an object's members are elements, which can go from its end, and not fields, which stay.
 * JSON does not say, so it is a map if its members are alike, or too many to show side by side.
 * Where one member is most of it, the others are likely its envelope, and get more room.
 */
export function isMap(part: JsonPart, budget: number): boolean {
  if (part.kind !== 'object') return false;
  const small = smallSize(budget);
  const firstKeys = new Set<string | undefined>();
  let size = 1;
  let hasBulk = false;
  for (const member of part.children()) {
    size += member.label.length + 1;
    size += member.kind === 'scalar' ? member.size : Math.min(member.size, small);
    if (size > 0.75 * budget) return true;
    hasBulk ||= member.size > part.size / 2;
    firstKeys.add(member.kind === 'object' ? member.children().next().value?.label : undefined);
  }
  if (size > budget / 2 && !hasBulk) return true;
  return part.count >= MIN_ALIKE && firstKeys.size === 1 && !firstKeys.has(undefined);
}

/** The rows of `[rows, total]`, which an ORM's `findAndCount()` gives: an envelope, and no list. */
export function countedRowsOf(part: JsonPart): JsonPart | undefined {
  if (part.kind !== 'list' || part.count !== 2) return undefined;
  const [rows, total] = [...part.children()] as [JsonPart, JsonPart];
  const [row] = rows.kind === 'list' ? rows.children() : [];
  const isTotal = total.kind === 'scalar' && Number(total.text) >= rows.count;
  return row?.kind === 'object' && isTotal ? rows : undefined;
}

/** Whether its members can go from its end. */
export const hasElements = (part: JsonPart, budget: number): boolean =>
  part.kind === 'list' ? !countedRowsOf(part) : isMap(part, budget);

/**
 * What `find` and `offset` apply to: the value itself, or the longest list or map in its envelope.
 * `isNamed` says that `at` led here: then only a list that is most of the value stands for it.
 */
export function mainListOf(root: JsonPart, budget: number, isNamed: boolean): LocatedPart {
  const itself = { part: root, path: [] };
  const longest = longestListIn(itself, budget);
  if (!isNamed) return longest ?? largeMemberOf(itself);
  return longest && longest.part.size > root.size / 2 ? longest : itself;
}

function longestListIn(root: LocatedPart, budget: number): LocatedPart | undefined {
  const waiting = [root];
  for (let visits = 0; visits < MAX_VISITS && waiting.length > 0; visits++) {
    const largest = waiting.reduce((a, b) => (b.part.size > a.part.size ? b : a));
    const { part, path } = largest;
    if (hasElements(part, budget)) return largest;
    if (part.kind === 'list') return { part: countedRowsOf(part)!, path: [...path, 0] };
    waiting.splice(waiting.indexOf(largest), 1);
    for (const member of part.children()) {
      if (member.isContainer) waiting.push({ part: member, path: [...path, member.key] });
    }
  }
  return undefined;
}

/** With no list anywhere, a small map in an envelope is the object that is most of it. */
function largeMemberOf({ part, path }: LocatedPart): LocatedPart {
  for (const member of part.children()) {
    if (member.kind === 'object' && member.size > part.size / 2)
      return { part: member, path: [...path, member.key] };
  }
  return { part, path };
}
