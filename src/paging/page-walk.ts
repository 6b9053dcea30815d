import type { Tool } from '../catalog/catalog.interface.js';
import { Failure } from '../common/failure.js';
import type { Arguments } from '../invocation/call.js';
import type { Settings } from '../options/settings.js';
import { CollectedRows } from './collected-rows.js';
import { confirmNoSuchPage, confirmRowsStayed, confirmTotalOfOnePage } from './confirm-ending.js';
import { findEnding, stateEvidence, type Evidence, type PagingProgress } from './evidence.js';
import { readFirstPage, type FirstPage } from './first-page.js';
import { incomplete, toLaterPageFailure } from './incomplete.js';
import { NO_SUCH_PAGE, PageReader, type ToolCaller, type Visit } from './page-reader.js';
import { PageRequests } from './page-requests.js';
import { describeShape, hasTotalOfOwnLength, saysMore, type Page } from './page.js';
import { choosePaging } from './paging-arguments.js';

export interface AllRows extends Evidence {
  /** A JSON list. */
  readonly json: Buffer;
  readonly notices: readonly string[];
  readonly firstPage: Page;
}

/** Follows a tool's pages to the end. It returns every row, or throws a `Failure`. */
export async function readAllRows(
  tool: Tool,
  args: Arguments,
  callTool: ToolCaller,
  settings: Settings,
): Promise<AllRows> {
  const paging = choosePaging(tool, settings.paging);
  const reader = new PageReader(callTool, paging || {});
  const rows = new CollectedRows(settings.limits.maxBinaryBytes);
  if (paging === false) {
    const { page } = await reader.read(args);
    rows.addUnchecked(page);
    const evidence = `${rows.summary}. The server knows this list to be whole.`;
    const notices = [...describeShape(page), ...rows.notices];
    return { json: rows.toJson(), evidence, isProven: true, notices, firstPage: page };
  }

  const first = await readFirstPage(reader, new PageRequests(tool, args, paging));
  const evidence = await readRest(reader, first, rows).catch((error: unknown) => {
    throw toLaterPageFailure(error, rows.summary);
  });
  const notices = [
    ...describeShape(first.visit.page),
    ...rows.notices,
    ...first.requests.describeStart(first.visit.args),
  ];
  return { ...evidence, json: rows.toJson(), notices, firstPage: first.visit.page };
}

async function readRest(
  reader: PageReader,
  first: FirstPage,
  rows: CollectedRows,
): Promise<Evidence> {
  rows.addPage(first.visit.page);
  let progress: PagingProgress = { first, rows, last: first.visit };
  let ending = findEnding(progress);
  while (!ending) {
    const next = await readNext(reader, progress);
    if (next instanceof Failure) {
      if (rows.total === undefined) await confirmNoSuchPage(reader, progress, next);
      ending = 'page not found';
    } else {
      progress = { first, rows, last: next, previous: progress.last };
      ending = rows.addPage(next.page) ? findEnding(progress) : 'same page';
    }
  }
  if (rows.total === undefined) await confirmRowsStayed(reader, progress, ending);
  if (first.requests.mayHavePageZero && rows.total !== rows.count) {
    const count = rows.count;
    await addPageZero(reader, first, rows);
    if (count > 0 && rows.count > count) await confirmPageZeroIsNew(reader, first, rows);
  }
  const matchesTotal =
    rows.total === rows.count || (await confirmTotalOfOnePage(reader, progress, ending));
  return stateEvidence(progress, ending, matchesTotal);
}

/**
 * Returns the next page, or an error that may mean "past the end": many handlers throw
 * `NotFoundException` for an empty page. Any error is thrown if the route announced that page.
 */
function readNext(
  reader: PageReader,
  { first, last, previous }: PagingProgress,
): Promise<Visit | Failure> {
  const mayBeWhole = !previous && hasTotalOfOwnLength(last.page);
  const pastTheEnd = saysMore(last.page) ? [] : mayBeWhole ? NO_SUCH_PAGE : [404];
  return reader.readOrRefusal(first.requests.after(last)!, pastTheEnd);
}

/**
 * Rows without ids are compared by content. If that differs in each answer, as a signed URL does,
 * a second copy of page 1 would be mistaken for page 0.
 */
async function confirmPageZeroIsNew(
  reader: PageReader,
  { visit }: FirstPage,
  rows: CollectedRows,
): Promise<void> {
  if (rows.usesIds || rows.total !== undefined) return;
  if ((await reader.read(visit.args)).page.original.part.text !== visit.page.original.part.text)
    throw incomplete(
      'The rows have no id and differ in each answer, so the server cannot tell whether pages start at 0 or 1. Read the pages one by one.',
    );
}

/** The walk began at page 1. If the route counts pages from 0, this adds the page that was missed. */
async function addPageZero(
  reader: PageReader,
  { requests, visit }: FirstPage,
  rows: CollectedRows,
): Promise<void> {
  // A route that counts from 1 may crash on page 0, so first ask without a page number, which gives
  // the route's first page. Some routes then give the whole list, which may be too large (413).
  if (!requests.takes.page!.isRequired) {
    const args = requests.with(visit.args, { page: undefined });
    const page = (await reader.tryToRead(args, [...NO_SUCH_PAGE, 413, 500]))?.page;
    if (page?.signs.total === 0 && page.rows.count === 0) return;
    if (page && page.rows.count > 0) {
      const isNew = rows.addPage(page, 'first');
      // If we had these rows already, pages start at 1, unless a total says that rows are missing.
      if (isNew || rows.total === undefined) return;
    }
  }
  const args = requests.with(visit.args, { page: 0 });
  const zero = await reader.tryToRead(args, [...NO_SUCH_PAGE, 500]);
  if (zero) rows.addPage(zero.page, 'first');
}
