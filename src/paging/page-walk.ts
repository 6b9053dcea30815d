import type { Tool } from '../catalog/catalog.interface.js';
import type { Arguments } from '../invocation/call.js';
import type { Settings } from '../options/settings.js';
import { CollectedRows } from './collected-rows.js';
import { findEnding, stateEvidence, type Evidence, type PagingProgress } from './evidence.js';
import { readFirstPage, type FirstPage } from './first-page.js';
import { incomplete, toLaterPageFailure } from './incomplete.js';
import { PageReader, type ToolCaller, type Visit } from './page-reader.js';
import { PageRequests } from './page-requests.js';
import { describeShape, saysMore } from './page.js';
import { choosePaging } from './paging-arguments.js';

export interface AllRows extends Evidence {
  /** A JSON list. */
  readonly json: Buffer;
  readonly notices: readonly string[];
}

/** How routes refuse a page that they do not have. */
const NO_SUCH_PAGE = [400, 404, 422];

/** Follows a tool's pages to the end. It gives every row, or throws a `Failure`. */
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
    rows.add(page);
    const evidence = `${rows.summary}. The server knows this list to be whole.`;
    const notices = [...describeShape(page), ...rows.notices];
    return { json: rows.toJson(), evidence, isProven: true, notices };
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
  return { ...evidence, json: rows.toJson(), notices };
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
    if (next) {
      progress = { first, rows, last: next, previous: progress.last };
      ending = rows.addPage(next.page) ? findEnding(progress) : 'same page';
    } else ending = 'page not found';
  }
  if (first.requests.mayHavePageZero && rows.total !== rows.count) {
    const count = rows.count;
    await addPageZero(reader, first, rows);
    if (count > 0 && rows.count > count) await checkRowsAreSteady(reader, first, rows);
  }
  return stateEvidence(progress, ending);
}

/** Many handlers throw `NotFoundException` for an empty page. That is the end, unless the route promised more. */
function readNext(
  reader: PageReader,
  { first, rows, last }: PagingProgress,
): Promise<Visit | undefined> {
  const pastTheEnd = saysMore(last.page) ? [] : rows.total === rows.count ? NO_SUCH_PAGE : [404];
  return reader.tryToRead(first.requests.after(last)!, pastTheEnd);
}

/** Rows with no id, and a value such as a signed URL, differ in each answer. Page 1 would then pass for a new page 0. */
async function checkRowsAreSteady(
  reader: PageReader,
  { visit }: FirstPage,
  rows: CollectedRows,
): Promise<void> {
  if (rows.usesIds || rows.total !== undefined) return;
  if ((await reader.read(visit.args)).page.own.part.text !== visit.page.own.part.text)
    throw incomplete(
      'The rows have no id and differ in each answer, so the server cannot tell whether pages start at 0 or 1. Read the pages one by one.',
    );
}

/** The walk began at page 1, and pages may start at 0. */
async function addPageZero(
  reader: PageReader,
  { requests, visit }: FirstPage,
  rows: CollectedRows,
): Promise<void> {
  // A route that counts from 1 may crash on page 0, so we first ask with no page, which gives its first.
  // Some routes then give the whole list, which may be too large.
  if (!requests.takes.page!.isRequired) {
    const args = requests.with(visit.args, { page: undefined });
    const page = (await reader.tryToRead(args, [...NO_SUCH_PAGE, 413, 500]))?.page;
    if (page && page.rows.count > 0) {
      const isNew = rows.addPage(page, 'first');
      // Rows that we have show that pages start at 1, unless a total says that some are missing.
      if (isNew || rows.total === undefined) return;
    }
  }
  const args = requests.with(visit.args, { page: 0 });
  const zero = await reader.tryToRead(args, [...NO_SUCH_PAGE, 500]);
  if (zero) rows.addPage(zero.page, 'first');
}
