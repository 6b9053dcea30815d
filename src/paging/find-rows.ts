import { findCountedRows, type LocatedPart } from '../budget/main-list.js';
import { META_KEY } from '../budget/paging-keys.js';
import type { Path } from '../common/dotted-path.js';
import { toPlainName } from '../common/text.js';
import type { JsonPart } from '../json/json-part.js';

const ROWS_KEY =
  /^(?:items|rows|data|results?|records|docs|edges|nodes|content|list|entries|hits|value|elements)$/;
const NOT_ROWS_KEY = /^(?:errors?|warnings?|messages?|included|sort|facets|filters|columns)$/;
/** The part of a `$facet` that counts the rows. */
export const FACET_COUNT_KEY = /^(?:meta(?:data)?|total(?:count)?|count|pagination|pageinfo)$/;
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

/** An edge of a Relay connection has its id in `node`. */
export const findRowId = (row: JsonPart): JsonPart | undefined =>
  findId(row) ?? (row.kind === 'object' ? findId(row.child('node') ?? row) : undefined);

/** A text that identifies a row across pages: its id, or else its whole JSON. */
export const identifyRow = (row: JsonPart): string => (findRowId(row) ?? row).text;

/** The list of rows in a route's answer: the one under a usual key such as `items`, or else the largest. */
export function findRows(answer: JsonPart): FoundRows | undefined {
  const lists = [...findLists({ part: answer, path: [] })];
  const rank = ({ path }: LocatedPart): number => {
    const key = toPlainName(String(path.at(-1)));
    return ROWS_KEY.test(key) ? 2 : NOT_ROWS_KEY.test(key) ? 0 : 1;
  };
  const [rows, ...rest] = lists.sort((a, b) => rank(b) - rank(a) || b.part.size - a.part.size);
  if (!rows) return undefined;
  // In `{ users: [], roles: ['admin'] }`, the list that was meant may be the empty one.
  const others = rest.filter(
    (list) => rank(list) > 0 && (list.part.count > 0 || rank(list) === rank(rows)),
  );
  return {
    ...rows,
    others: others.map(({ path }) => path),
    isInRecord: rows.path.some((_, depth) => findId(answer.at(rows.path.slice(0, depth))!)),
  };
}

/** Whether this is the `[rows, total]` of an ORM's `findAndCount()`, or the `[rows, meta]` of Prisma's paginator. */
export function isRowsAndMeta(part: JsonPart): boolean {
  if (part.kind !== 'list' || part.count !== 2 || part.child(0)!.kind !== 'list') return false;
  const isPastTheEnd = /^\[\[\],\d+\]$/.test(part.text);
  return isPastTheEnd || part.child(1)!.kind === 'object' || findCountedRows(part) !== undefined;
}

/** MongoDB's `$facet` gives a list of one object, all of whose values are lists: the rows, and their count. */
function isFacetResult(list: JsonPart): boolean {
  const facets = list.count === 1 && list.child(0)!.kind === 'object' ? list.child(0)! : undefined;
  const parts = [...(facets?.children() ?? [])];
  const hasCount = parts.some(({ key }) => FACET_COUNT_KEY.test(toPlainName(key)));
  return parts.length > 1 && hasCount && parts.every(({ kind }) => kind === 'list');
}

function* findFacetRows({ part, path }: LocatedPart): Generator<LocatedPart> {
  for (const facet of part.children())
    if (!FACET_COUNT_KEY.test(toPlainName(facet.key)))
      yield { part: facet, path: [...path, facet.key] };
}

function* findLists({ part, path }: LocatedPart): Generator<LocatedPart> {
  if (part.kind === 'list') {
    const inner = { part: part.child(0)!, path: [...path, 0] };
    if (isFacetResult(part)) yield* findFacetRows(inner);
    else yield isRowsAndMeta(part) ? inner : { part, path };
  }
  if (part.kind !== 'object' || path.length === MAX_DEPTH) return;
  for (const member of part.children()) {
    const key = toPlainName(member.key);
    // Some routes call the rows, or the object around them, `page`. A list of `links` is rows too.
    const isMeta = META_KEY.test(key) && key !== 'page' && member.kind === 'object';
    if (!isMeta) yield* findLists({ part: member, path: [...path, member.key] });
  }
}
