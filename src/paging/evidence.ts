// Decides where a list ends, and whether the rows that were read are surely all of it.

import { counted } from '../budget/describe-part.js';
import { readCount } from '../built-in-tools/read-arguments.js';
import type { CollectedRows } from './collected-rows.js';
import type { FirstPage } from './first-page.js';
import { incomplete } from './incomplete.js';
import type { Visit } from './page-reader.js';
import { saysMore } from './page.js';

/** Why no further page is read. */
export type Ending =
  | 'total reached'
  | 'last page'
  | 'empty page'
  /** The route answered the next page with an error that means "past the end", such as 404. */
  | 'page not found'
  /** The next page had only rows that were read already. */
  | 'same page'
  /** The tool has no argument with which to ask for another page. */
  | 'no next request';

/** How far the reading of one list has come. */
export interface PagingProgress {
  readonly first: FirstPage;
  readonly rows: CollectedRows;
  /** The latest page that was read, and the one before it. */
  readonly last: Visit;
  readonly previous?: Visit;
}

export interface Evidence {
  /** Such as "91 rows in 8 pages, matching the route's total." */
  readonly evidence: string;
  /** False where the route gave nothing to check the end of the list against. */
  readonly isProven: boolean;
}

const PROOFS: Partial<Record<Ending, string>> = {
  'last page': "up to the route's last page",
  'empty page': 'up to an empty page',
  'page not found': 'up to a page that the route answers with 404',
};
const CALL_WITHOUT_ALL = 'Call the tool without "all" to see how it pages.';
/** Some routes link to a next page for ever, so a hint of more rows is followed only this far. */
const MAX_EMPTY_PAGES = 5;

/** `undefined` if another page must be read. A short page is no ending, since routes silently cap sizes. */
export function findEnding(progress: PagingProgress): Ending | undefined {
  const { first, rows, last, previous } = progress;
  const { page, args } = last;
  const { hasMore, cursor, pageCount } = page.signs;
  if (hasMore === false) return 'last page';
  if (rows.count >= (rows.total ?? Infinity) && !saysMore(page)) return 'total reached';
  if (page.rows.count === 0) return mayRowsFollowEmptyPage(progress) ? undefined : 'empty page';

  const next = first.requests.after(last);
  if (!saysMore(page)) {
    // The page before had a link or a cursor, and this one has none.
    const hasLostItsLink =
      previous && previous.page.signs.hasMore === undefined && saysMore(previous.page);
    const isLastByNumber = Number(first.requests.valueIn(args, 'page')) >= (pageCount ?? Infinity);
    if (hasLostItsLink || isLastByNumber || (cursor === null && !next)) return 'last page';
  }
  return next ? undefined : 'no next request';
}

/** A route that filters after paging, such as by permission, can have empty pages in the middle. */
function mayRowsFollowEmptyPage({ first: { requests }, rows, last }: PagingProgress): boolean {
  const { page, args } = last;
  const next = requests.after(last);
  const differs = (a: unknown, b: unknown): boolean => JSON.stringify(a) !== JSON.stringify(b);
  if (!next || !differs(next, args)) return false;
  const hasNewCursor =
    page.signs.cursor &&
    differs(requests.valueIn(next, 'cursor'), requests.valueIn(args, 'cursor'));
  const hasLaterPages = Number(requests.valueIn(args, 'page')) < (page.signs.pageCount ?? 0);
  if (page.signs.hasMore || hasNewCursor) return true;
  if (rows.count === rows.total) return false;
  const hasHint = saysMore(page) || rows.hasUnevenPages;
  return hasLaterPages || (hasHint && rows.emptyPagesAtEnd < MAX_EMPTY_PAGES);
}

/** States why the rows are all of the list, or throws `incomplete`. */
export function stateEvidence(
  progress: PagingProgress,
  ending: Ending,
  matchesTotal: boolean,
): Evidence {
  const { first, rows, last } = progress;
  refuseIfRouteHasMore(progress, ending);
  const proof = matchesTotal ? "matching the route's total" : findProof(progress, ending);
  if (proof) return { evidence: `${rows.summary}, ${proof}.`, isProven: true };
  if (ending === 'same page' && !first.isBlindGuess) throw rows.repeated(last.page.rows.count);
  return { evidence: `${rows.summary}. ${describeUnproven(progress)}`, isProven: false };
}

function refuseIfRouteHasMore({ first, rows, last }: PagingProgress, ending: Ending): void {
  const { hasMore, pageCount = 0 } = last.page.signs;
  if (rows.total !== undefined && rows.total !== rows.count) {
    const ignored = ending === 'same page' ? ' A later page was the same as an earlier one.' : '';
    throw incomplete(
      `The route's total is ${rows.total}, but it gave ${rows.summary}.${ignored} ${CALL_WITHOUT_ALL}`,
    );
  }
  if (ending === 'page not found' && rows.total === undefined && rows.pageCount < pageCount)
    throw incomplete(
      `The route says that it has ${pageCount} pages, but after ${rows.summary} it answered 404. Try again.`,
    );
  const isStuck = ending === 'no next request' && (saysMore(last.page) || pageCount > 1);
  // A list that pages backwards, such as a chat, starts at its last page.
  const { requests, visit } = first;
  const missesStart =
    visit.page.signs.hasPrevious && !requests.position && !requests.valueIn(visit.args, 'cursor');
  if (hasMore || ((isStuck || missesStart) && rows.total === undefined))
    throw incomplete(
      `After ${rows.summary} the route says that it has more, but no argument leads there. ${CALL_WITHOUT_ALL}`,
    );
}

function findProof({ first, rows, previous }: PagingProgress, ending: Ending): string | undefined {
  if (ending !== 'same page') return PROOFS[ending];
  // For a page number that is too high, some routes give their last or their first page.
  const endedShort = previous!.page.rows.count < first.visit.page.rows.count;
  return first.requests.position === 'page' && endedShort && !rows.hasUnevenPages
    ? 'up to a short page, after which the route repeats itself'
    : undefined;
}

/** For a single answer with no total and no way to a second. It throws if that answer looks cut off. */
function describeUnproven({
  first: { requests, isBlindGuess },
  rows,
  last,
}: PagingProgress): string {
  const size = readCount(last.page.signs.echoes.size?.value ?? requests.valueIn(last.args, 'size'));
  if (isBlindGuess || (size === undefined && !requests.takes.cursor))
    return 'The route shows no sign of paging, so this is its one answer, and rows that it holds back would not show.';
  const looksCapped = rows.count % 50 === 0;
  if (rows.count >= (size ?? Infinity) || looksCapped)
    throw incomplete(
      `The route gave a full page of ${counted(rows.count, 'row')}, and no way to the next. Narrow the request with a filter.`,
    );
  return 'That is less than a full page, and the route gives no total and no next page, so nothing proves that it is all.';
}
