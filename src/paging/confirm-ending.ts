// Extra requests for a list that has no reliable total. Without one, nothing else would show that
// the walk ended early or skipped a row.

import type { Failure } from '../common/failure.js';
import type { Ending, PagingProgress } from './evidence.js';
import { identifyRow } from './find-rows.js';
import { incomplete } from './incomplete.js';
import { BAD_ARGUMENTS, NO_SUCH_PAGE, type PageReader, type Visit } from './page-reader.js';
import { hasTotalOfOwnLength } from './page.js';

/** The page right after a 404, and one that is beyond a run of broken pages. */
const PAGES_AHEAD = [1, 20];

/**
 * A 404 may mean "no more rows", or that a row on that page refers to a deleted record. It is the
 * end only if pages further on give the same error. Otherwise this throws `refusal`.
 */
export async function confirmNoSuchPage(
  reader: PageReader,
  { first, last }: PagingProgress,
  refusal: Failure,
): Promise<void> {
  const { requests } = first;
  if (last.page.rows.count < first.visit.page.rows.count) return;
  if (!requests.goesByPosition(last)) {
    // A cursor cannot jump ahead, so only a page that is not full can be the last.
    if (requests.mayBeFull(last)) throw refusal;
    return;
  }
  const withoutNumbers = ({ message }: Failure): string => message.replace(/\d+/g, '');
  for (const pages of PAGES_AHEAD) {
    const ahead = await reader.readOrRefusal(requests.jump(last, 1 + pages), NO_SUCH_PAGE);
    if ('page' in ahead) throw refusal;
    // A route may refuse a high page number for other reasons, so only a like status is compared.
    if (ahead.status === refusal.status && withoutNumbers(ahead) !== withoutNumbers(refusal))
      throw refusal;
  }
}

/**
 * When a row is deleted, the rows after it move up, and one of them moves onto a page that was
 * already read. Reading the first page again shows this for a list that shrinks from the front,
 * as a queue does. Where a row's id is the cursor, deleting that row empties the next page.
 */
export async function confirmRowsStayed(
  reader: PageReader,
  { first, rows, last, previous }: PagingProgress,
  ending: Ending,
): Promise<void> {
  const { requests } = first;
  const isPastTheEnd = ending === 'empty page' || ending === 'page not found';
  const mayHaveSkipped = rows.pageCount > 1 || (isPastTheEnd && requests.mayBeFull(first.visit));
  const lastWithRows = last.page.rows.count > 0 ? last : previous;
  let visit: Visit | undefined;
  if (requests.usesRowIds) visit = isPastTheEnd ? lastWithRows : undefined;
  else if (requests.goesByPosition(last)) visit = first.visit;
  if (!mayHaveSkipped || !visit) return;

  const before = listIdentities(visit);
  const now = listIdentities(await reader.read(visit.args));
  const index = before.length - 1;
  if (now[index] === before[index]) return;
  // A row with no id may only look different, if it holds something like a signed URL.
  if (rows.usesIds || now.includes(before[index]!))
    throw incomplete('The list changed while its pages were read. Try again.');
}

const listIdentities = ({ page }: Visit): string[] =>
  [...page.original.part.children()].map(identifyRow);

/**
 * Whether the only page has a `total` that counts the whole list. Some routes answer
 * `total: items.length`, which shows when they are asked for a single row.
 */
export async function confirmTotalOfOnePage(
  reader: PageReader,
  { first: { requests, visit }, rows }: PagingProgress,
  ending: Ending,
): Promise<boolean> {
  if (!hasTotalOfOwnLength(visit.page) || rows.count !== visit.page.rows.count) return false;
  const { size } = requests.takes;
  const hasNoOtherProof = ending === 'no next request' || ending === 'same page';
  if (!hasNoOtherProof || !size || size.mayBeFilter || !requests.mayBeFull(visit)) return true;
  const probe = await reader.tryToRead(requests.with(visit.args, { size: 1 }), BAD_ARGUMENTS);
  return !probe || probe.page.signs.total === rows.count;
}
