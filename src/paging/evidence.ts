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
  /** The tool has no argument that leads further. */
  | 'no way on';

/** How far the reading of one list has come. */
export interface PagingProgress {
  readonly first: FirstPage;
  readonly rows: CollectedRows;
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

/** `undefined` if another page must be read. A short page is no ending, since routes cap sizes in silence. */
export function findEnding({ first, rows, last, previous }: PagingProgress): Ending | undefined {
  const { requests } = first;
  const { page, args } = last;
  const { hasMore, cursor, pageCount } = page.signs;
  const next = requests.after(last);
  if (hasMore === false) return 'last page';

  // Some routes give the page's own length as `total`, so a first page that matches it proves nothing yet.
  const mayBePageLength = !previous && next && rows.count > 0 && pageCount === undefined;
  if (rows.count >= (rows.total ?? Infinity) && !saysMore(page) && !mayBePageLength)
    return 'total reached';

  if (page.rows.count === 0) {
    // A route that filters after paging may give an empty page, and say that more follow.
    const leadsOn = (hasMore || cursor) && next && JSON.stringify(next) !== JSON.stringify(args);
    return leadsOn ? undefined : 'empty page';
  }
  if (!saysMore(page)) {
    const hasLostItsLink =
      previous && previous.page.signs.hasMore === undefined && saysMore(previous.page);
    const isLastByNumber = Number(requests.valueIn(args, 'page')) >= (pageCount ?? Infinity);
    if (hasLostItsLink || isLastByNumber || (cursor === null && !next)) return 'last page';
  }
  return next ? undefined : 'no way on';
}

/** States why the rows are all of the list, or throws `incomplete`. */
export function stateEvidence(progress: PagingProgress, ending: Ending): Evidence {
  const { first, rows, last } = progress;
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
  const isStuck = ending === 'no way on' && (saysMore(last.page) || pageCount > 1);
  if (hasMore || (isStuck && rows.total === undefined))
    throw incomplete(
      `After ${rows.summary} the route says that it has more, but no argument leads there. ${CALL_WITHOUT_ALL}`,
    );

  const proof = rows.total === undefined ? PROOFS[ending] : "matching the route's total";
  if (proof) return { evidence: `${rows.summary}, ${proof}.`, isProven: true };
  if (ending === 'same page' && !first.isBlindGuess) throw rows.repeated(last.page.rows.count);
  return { evidence: `${rows.summary}. ${describeUnproven(progress)}`, isProven: false };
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
