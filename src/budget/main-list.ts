import type { Path } from '../common/dotted-path.js';
import type { JsonPart } from '../json/json-part.js';

/** From this many members on, an object whose members all start with the same key is a map. */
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
 * Guesses whether an object is a map, whose last members can be dropped, or a record, whose fields
 * must stay. It is a map if its members are alike, or too many to show. If one member is most of
 * the object, the others are probably its envelope, and are allowed more room.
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

/** The rows of `[rows, total]`, as an ORM's `findAndCount()` returns. That pair is an envelope. */
export function findCountedRows(part: JsonPart): JsonPart | undefined {
  if (part.kind !== 'list' || part.count !== 2) return undefined;
  const [rows, total] = [...part.children()] as [JsonPart, JsonPart];
  const [row] = rows.kind === 'list' ? rows.children() : [];
  const isTotal = total.kind === 'scalar' && Number(total.text) >= rows.count;
  return row?.kind === 'object' && isTotal ? rows : undefined;
}

/** Whether it is a list or a map, so that members can be dropped from its end. */
export const hasElements = (part: JsonPart, budget: number): boolean =>
  part.kind === 'list' ? !findCountedRows(part) : isMap(part, budget);

/**
 * Finds what `find` and `offset` apply to: the value itself, or the longest list or map inside it.
 * If the agent chose this value with `at` (`isNamed`), an inner list must be most of it to count.
 */
export function findMainList(root: JsonPart, budget: number, isNamed: boolean): LocatedPart {
  const itself = { part: root, path: [] };
  const longest = longestListIn(itself, budget);
  if (!isNamed) return longest ?? findLargeMember(itself);
  return longest && longest.part.size > root.size / 2 ? longest : itself;
}

function longestListIn(root: LocatedPart, budget: number): LocatedPart | undefined {
  const waiting = [root];
  for (let visits = 0; visits < MAX_VISITS && waiting.length > 0; visits++) {
    const largest = waiting.reduce((a, b) => (b.part.size > a.part.size ? b : a));
    const { part, path } = largest;
    if (hasElements(part, budget)) return largest;
    if (part.kind === 'list') return { part: findCountedRows(part)!, path: [...path, 0] };
    waiting.splice(waiting.indexOf(largest), 1);
    for (const member of part.children()) {
      if (member.isContainer) waiting.push({ part: member, path: [...path, member.key] });
    }
  }
  return undefined;
}

/** The fallback when there is no list: the object member that makes up most of the value. */
function findLargeMember({ part, path }: LocatedPart): LocatedPart {
  for (const member of part.children()) {
    if (member.kind === 'object' && member.size > part.size / 2)
      return { part: member, path: [...path, member.key] };
  }
  return { part, path };
}
