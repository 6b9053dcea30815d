import { countedRowsOf, type LocatedPart } from '../budget/main-list.js';
import type { Path } from '../common/dotted-path.js';
import type { JsonPart } from '../json/json-part.js';
import { toPlainName } from './paging-arguments.js';

const ROWS_KEY =
  /^(?:items|rows|data|results?|records|docs|edges|nodes|content|list|entries|hits|value|elements)$/;
/** Objects beside the rows that tell of the paging. */
export const META_KEY =
  /^(?:meta(?:data)?|pag(?:e|er|ing|ination|eable|einfo)|links?|info|cursors?|extra)$/;
const NOT_ROWS_KEY = /^(?:errors?|warnings?|messages?|included|sort|facets|filters|columns)$/;
const MAX_DEPTH = 4;

export interface FoundRows extends LocatedPart {
  /** Other lists in the answer that could have been meant. */
  readonly others: readonly Path[];
  /** The list is a field of one record, such as the lines of an order. */
  readonly isInRecord: boolean;
}

export const findId = (part: JsonPart): JsonPart | undefined =>
  part.kind === 'object'
    ? (part.child('id') ?? part.child('_id') ?? part.child('uuid'))
    : undefined;

/** The list of rows in a route's answer: the one under a usual key such as `items`, or else the largest. */
export function findRows(answer: JsonPart): FoundRows | undefined {
  const lists = [...findLists({ part: answer, path: [] })];
  const rank = ({ path }: LocatedPart): number => {
    const key = toPlainName(String(path.at(-1)));
    return ROWS_KEY.test(key) ? 2 : NOT_ROWS_KEY.test(key) ? 0 : 1;
  };
  const [rows, ...rest] = lists.sort((a, b) => rank(b) - rank(a) || b.part.size - a.part.size);
  if (!rows) return undefined;
  return {
    ...rows,
    others: rest.filter((list) => list.part.count > 0 && rank(list) > 0).map(({ path }) => path),
    isInRecord: rows.path.some((_, depth) => findId(answer.at(rows.path.slice(0, depth))!)),
  };
}

/** Whether this is the `[rows, total]` of an ORM's `findAndCount()`, also past the last page. */
export const isRowsAndTotal = (part: JsonPart): boolean =>
  countedRowsOf(part) !== undefined || (part.count === 2 && /^\[\[\],\d+\]$/.test(part.text));

function* findLists({ part, path }: LocatedPart): Generator<LocatedPart> {
  if (part.kind === 'list')
    yield isRowsAndTotal(part) ? { part: part.child(0)!, path: [...path, 0] } : { part, path };
  if (part.kind !== 'object' || path.length === MAX_DEPTH) return;
  for (const member of part.children()) {
    const key = toPlainName(member.key);
    // Some routes call the rows, or the object around them, `page`. A list of `links` is rows too.
    const isMeta = META_KEY.test(key) && key !== 'page' && member.kind === 'object';
    if (!isMeta) yield* findLists({ part: member, path: [...path, member.key] });
  }
}
