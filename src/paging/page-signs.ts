// Reads what a route's answer says about its paging. It sees the app's own body and headers, so
// that `hide` and redaction do not change where the pages end.

import {
  classifyPagingKey,
  isAboutNextPage,
  META_KEY,
  type PagingKind,
} from '../budget/paging-keys.js';
import { readCount } from '../built-in-tools/read-arguments.js';
import { parsePath, type Path } from '../common/dotted-path.js';
import { toPlainName } from '../common/text.js';
import type { McpPaging } from '../interfaces/paging.interface.js';
import { parseKeepingDigits } from '../json/exact-numbers.js';
import type { JsonPart } from '../json/json-part.js';
import type { ResponseHeaders } from '../results/response-headers.js';
import { FACET_COUNT_KEY, findId, isRowsAndMeta } from './find-rows.js';
import { findRole, type Role } from './paging-arguments.js';

export interface PageSigns {
  /** The number of all rows. */
  total?: number;
  /** A number called `count`, which is the total on some routes and the page's own length on others. */
  count?: number;
  pageCount?: number;
  /** A flag such as `hasNextPage`. It is also false where the link to the next page is empty. */
  hasMore?: boolean;
  /** A flag such as `hasPreviousPage`. */
  hasPrevious?: boolean;
  /** The query of the link to the next page. Its address is never used. */
  link?: URLSearchParams;
  /** The next page's cursor. `null` where the answer has a place for it, and none. */
  cursor?: unknown;
  nextOffset?: number;
  nextPage?: number;
  /** The page number, offset and size that the answer repeats, under the route's own keys. */
  echoes: Partial<Record<Role, { key: string; value: unknown }>>;
}

/** A value from the envelope or a header. */
type Fact = readonly [key: string, value: unknown];

const PREVIOUS_FLAG = /^hasprev(?:ious)?(?:page)?$/;
const LOOKS_LIKE_LINK = /^(?:https?:\/\/|\/|\?)|\?[^\s=]+=/;

export function readSigns(
  answer: JsonPart,
  rowsPath: Path,
  headers: ResponseHeaders,
  paging: McpPaging,
): PageSigns {
  const signs: PageSigns = { echoes: {} };
  const facts = [...listEnvelopeFacts(answer, rowsPath), ...listHeaderFacts(headers)];
  const classify = ([key, value]: Fact) =>
    classifyPagingKey(key, typeof value === 'boolean', String(rowsPath.at(-1) ?? ''));
  // `totalItems` says more than `total`, which may also be a sum of money.
  const exact = facts.filter((fact) => classify(fact) === 'rowTotal');
  for (const fact of [...exact, ...facts]) addFact(signs, classify(fact), fact);

  const readAt = (path: string): unknown => toValue(answer.at(parsePath(path)));
  if (paging.total === false) signs.total = signs.count = signs.pageCount = undefined;
  else if (paging.total) signs.total = readCount(readAt(paging.total)) ?? signs.total;
  const next = paging.next ? readAt(paging.next) : undefined;
  if (next !== undefined) {
    signs.hasMore = signs.link = signs.cursor = undefined;
    addFact(signs, 'next', ['next', next]);
  }
  return signs;
}

/** If two facts are of the same kind, the first wins. */
function addFact(signs: PageSigns, kind: PagingKind | undefined, [key, value]: Fact): void {
  const role = findRole(key);
  const flag = readFlag(value);
  const isEmpty = value === null || value === '' || value === false;
  const isPageNumber = toPlainName(key) === 'nextpage' && readCount(value) !== undefined;
  if (kind === 'rowTotal' || kind === 'total') signs.total ??= readCount(value);
  else if (kind === 'count') signs.count ??= readCount(value);
  else if (kind === 'pageCount') signs.pageCount ??= readCount(value);
  else if (kind === 'nextOffset') signs.nextOffset ??= readCount(value);
  else if (kind === 'lastFlag') signs.hasMore ??= !value;
  else if ((kind === 'moreFlag' || kind === 'truncatedFlag') && flag) signs.hasMore = true;
  else if (kind === 'moreFlag') signs.hasMore ??= flag;
  else if (isPageNumber) signs.nextPage ??= readCount(value);
  else if (kind === 'next' && (isEmpty || value === true)) signs.hasMore ??= !isEmpty;
  else if (kind === 'next' && typeof value === 'string' && LOOKS_LIKE_LINK.test(value))
    signs.link ??= new URLSearchParams(/\?([^#]*)/.exec(value)?.[1]);
  else if (kind === 'next' || kind === 'nextCursor') signs.cursor ??= isEmpty ? null : value;
  else if (PREVIOUS_FLAG.test(toPlainName(key))) signs.hasPrevious ??= flag;
  else if (role) signs.echoes[role] ??= { key, value };
}

/** Some routes write a flag as 1 or 0. */
const readFlag = (value: unknown): boolean | undefined =>
  typeof value === 'boolean' || value === 0 || value === 1 ? Boolean(value) : undefined;

/** The values of the objects that enclose the rows, innermost first, including their `meta` and the like. */
function* listEnvelopeFacts(answer: JsonPart, rowsPath: Path): Generator<Fact> {
  for (let depth = rowsPath.length - 1; depth >= 0; depth--) {
    const holder = answer.at(rowsPath.slice(0, depth))!;
    const meta = isRowsAndMeta(holder) && holder.child(1)!;
    if (meta && meta.kind !== 'object') yield ['total', toValue(meta)];
    else yield* listFacts(meta || holder, 2, findId(holder) !== undefined);
  }
}

function* listFacts(holder: JsonPart, depth: number, isRecord = false): Generator<Fact> {
  if (holder.kind !== 'object') return;
  for (const part of holder.children()) {
    const name = toPlainName(part.key);
    // MongoDB's `$facet` puts each of its parts in a list: `metadata: [{ total }]`.
    const isFacet = part.kind === 'list' && part.count === 1 && FACET_COUNT_KEY.test(name);
    if (depth > 0 && isFacet && !findId(part.child(0)!)) yield* listFacts(part.child(0)!, 0);
    else if (depth > 0 && part.kind === 'object' && META_KEY.test(name))
      yield* listFacts(part, depth - 1);
    else if (part.kind === 'list') continue;
    // Elasticsearch stops counting at 10,000, and marks such a total as a lower bound.
    else if (part.child('relation')?.text === '"gte"') continue;
    else if (
      isRecord &&
      !isAboutNextPage(name) &&
      classifyPagingKey(name, true) !== 'truncatedFlag'
    )
      continue;
    // HAL has `next: { href }`, and Elasticsearch `total: { value }`.
    else
      yield [
        part.key,
        toValue(part.child('href') ?? part.child('after') ?? part.child('value') ?? part),
      ];
  }
}

function* listHeaderFacts({
  link,
  'content-range': range,
  ...others
}: ResponseHeaders): Generator<Fact> {
  const links = [...(link ?? '').matchAll(/<([^>]*)>([^<]*)/g)].map(([, url, rest]) => ({
    url,
    relations: /\brel\s*=\s*(?:"([^"]*)"|([\w-]+))/i.exec(rest!)?.slice(1).join(' ') ?? '',
  }));
  // A header that only preloads a font says nothing of pages.
  if (links.some(({ relations }) => /\b(?:next|prev|previous|first|last)\b/i.test(relations)))
    yield ['next', links.find(({ relations }) => /\bnext\b/i.test(relations))?.url ?? null];
  if (range && !range.startsWith('bytes')) yield ['total', /\/(\d+)$/.exec(range)?.[1]];
  for (const [name, value] of Object.entries(others)) {
    const flag = value === 'true' || value === 'false' ? value === 'true' : undefined;
    yield [name.replace(/^(?:x-)?(?:pagination-|wp-)?/, ''), flag ?? value];
  }
}

const toValue = (part: JsonPart | undefined): unknown => part && parseKeepingDigits(part.text);
