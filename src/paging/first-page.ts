// Reads the first page of a list, and finds out from it how to ask for the others.

import { counted } from '../budget/describe-part.js';
import { findRowId, identifyRow } from './find-rows.js';
import { toLaterPageFailure } from './incomplete.js';
import { hasStatus, type PageReader, type Visit } from './page-reader.js';
import type { PageRequests } from './page-requests.js';
import { findTotal, saysLast, saysMore, type Page } from './page.js';

export interface FirstPage {
  readonly visit: Visit;
  readonly requests: PageRequests;
  /** Only the length of the answer suggested that the route has pages, so it may well have none. */
  readonly isBlindGuess?: boolean;
}

/** How a route, or our own limit on results, refuses a page size or another paging argument. */
const REFUSED = [400, 413, 422];

export async function readFirstPage(reader: PageReader, known: PageRequests): Promise<FirstPage> {
  const plain = await readPageOneOrZero(reader, known);
  const first = (await readWithGuessedArguments(reader, plain)) ?? plain;
  const { page } = first.visit;
  reader.rowsPath = page.own.path;
  if (page.rows.count === 0 || !mayHaveMore(page)) return first;
  try {
    return (await checkOffset(reader, first)) ?? (await checkIdAsCursor(reader, first)) ?? first;
  } catch (error) {
    throw toLaterPageFailure(error, counted(page.rows.count, 'row'));
  }
}

const provesMore = (page: Page): boolean =>
  saysMore(page) || (findTotal(page) ?? 0) > page.rows.count;

const mayHaveMore = (page: Page): boolean =>
  provesMore(page) || (!saysLast(page) && findTotal(page) === undefined);

/** If pages start at 0, a short list has no page 1, and the route may answer that with 404. */
async function readPageOneOrZero(reader: PageReader, known: PageRequests): Promise<FirstPage> {
  try {
    return { visit: await readWithLargestSize(reader, known), requests: known };
  } catch (error) {
    if (!known.mayHavePageZero || !hasStatus(error, [404])) throw error;
    const requests = known.fromPageZero();
    const visit = await readWithLargestSize(reader, requests).catch(() => Promise.reject(error));
    return { visit, requests };
  }
}

async function readWithLargestSize(reader: PageReader, requests: PageRequests): Promise<Visit> {
  const { size } = requests.takes;
  const tries = requests.firstRequests();
  for (const args of tries.slice(0, -1)) {
    try {
      const visit = await reader.read(args);
      const capped = requests.withCappedSize(visit);
      if (capped) return (await reader.tryToRead(capped, REFUSED)) ?? visit;
      // If `size` was a filter after all, it is our own value that emptied the list.
      if (visit.page.rows.count > 0 || !size!.mayBeFilter || size!.isRequired) return visit;
    } catch (error) {
      if (!hasStatus(error, REFUSED)) throw error;
      const isAboutOtherArgument =
        error.error.code === 'invalid_arguments' && !error.message.includes(size!.path.at(-1)!);
      if (isAboutOtherArgument) throw error;
    }
  }
  return reader.read(tries.at(-1)!);
}

/** A tool whose arguments are unknown is asked again, with those that its first answer suggests. */
async function readWithGuessedArguments(
  reader: PageReader,
  { visit: { page }, requests: known }: FirstPage,
): Promise<FirstPage | undefined> {
  const requests = known.guessFrom(page, provesMore(page));
  if (!requests) return undefined;
  const isBlindGuess = !provesMore(page) && !page.signs.echoes.page;
  try {
    return { ...(await readPageOneOrZero(reader, requests)), isBlindGuess };
  } catch (error) {
    if (hasStatus(error, REFUSED)) return undefined;
    throw error;
  }
}

/**
 * An offset of 1 must start the page at the second row. Some routes ignore `offset` and go by `page`.
 * Others count pages with it, so that an offset of 100 finds nothing and would pass for the end.
 */
async function checkOffset(reader: PageReader, first: FirstPage): Promise<FirstPage | undefined> {
  const { visit, requests } = first;
  if (!requests.shouldCheckOffset(visit)) return undefined;
  const probe = await reader.tryToRead(requests.with(visit.args, { offset: 1 }), [...REFUSED, 404]);
  if (!probe || probe.page.rows.count === 0) return undefined;
  const isSameAsZero = startsAt(probe, visit, 0);
  if (visit.page.rows.count === 1 ? !isSameAsZero : startsAt(probe, visit, 1)) return undefined;
  // A row with no id may only look new, because one of its values changes with each request.
  if (!isSameAsZero && !findRowId(probe.page.own.part.child(0)!)) return undefined;
  const byPage = requests.byPageNumber(isSameAsZero);
  return { ...first, ...(await readPageOneOrZero(reader, byPage)) };
}

/** Where the answer has no cursor, a row's id may be one, as with Prisma. The next row must then follow it. */
async function checkIdAsCursor(
  reader: PageReader,
  first: FirstPage,
): Promise<FirstPage | undefined> {
  const { visit, requests } = first;
  const last = visit.page.rows.count - 1;
  const args = last > 0 && !requests.after(visit) && requests.afterRow(visit, last - 1);
  const probe = args && (await reader.tryToRead(args, [...REFUSED, 404, 500]));
  if (!probe || !startsAt(probe, visit, last)) return undefined;
  return { ...first, requests: requests.byRowId() };
}

/** Whether the first row of `probe` is the row at this index of `visit`. */
function startsAt(probe: Visit, visit: Visit, index: number): boolean {
  const row = probe.page.own.part.child(0);
  return row !== undefined && identifyRow(row) === identifyRow(visit.page.own.part.child(index)!);
}
