// Reads the first page of a list, and finds out from it how to ask for the others.

import { counted } from '../budget/describe-part.js';
import { findRowId, identifyRow } from './find-rows.js';
import { toLaterPageFailure } from './incomplete.js';
import { BAD_ARGUMENTS, hasStatus, type PageReader, type Visit } from './page-reader.js';
import type { PageRequests } from './page-requests.js';
import { findTotal, hasTotalOfOwnLength, saysLast, saysMore, type Page } from './page.js';

export interface FirstPage {
  readonly visit: Visit;
  readonly requests: PageRequests;
  /** Paging was guessed from the answer's length alone, so the route may have none. */
  readonly isBlindGuess?: boolean;
}

export async function readFirstPage(reader: PageReader, known: PageRequests): Promise<FirstPage> {
  const plain = await readPageOneOrZero(reader, known);
  const first = (await readWithGuessedArguments(reader, plain)) ?? plain;
  const { page } = first.visit;
  reader.rowsPath = page.original.path;
  if (page.rows.count === 0 || !mayHaveMore(first)) return first;
  try {
    return (await checkOffset(reader, first)) ?? (await checkIdAsCursor(reader, first)) ?? first;
  } catch (error) {
    throw toLaterPageFailure(error, counted(page.rows.count, 'row'));
  }
}

const provesMore = (page: Page): boolean =>
  saysMore(page) || (findTotal(page) ?? 0) > page.rows.count;

function mayHaveMore({ visit, requests }: FirstPage): boolean {
  const { page } = visit;
  if (provesMore(page)) return true;
  if (saysLast(page) || findTotal(page) !== undefined) return false;
  return !hasTotalOfOwnLength(page) || requests.mayBeFull(visit);
}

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
      if (capped) return (await reader.tryToRead(capped, BAD_ARGUMENTS)) ?? visit;
      // If `size` is really a filter, our value may be what emptied the list, so try without it.
      if (visit.page.rows.count > 0 || !size!.mayBeFilter || size!.isRequired) return visit;
    } catch (error) {
      if (!hasStatus(error, BAD_ARGUMENTS)) throw error;
      const isAboutOtherArgument =
        error.error.code === 'invalid_arguments' && !error.message.includes(size!.path.at(-1)!);
      if (isAboutOtherArgument) throw error;
    }
  }
  return reader.read(tries.at(-1)!);
}

/** If the tool has no schema for its arguments, asks again with the paging that its first answer suggests. */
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
    if (hasStatus(error, BAD_ARGUMENTS)) return undefined;
    throw error;
  }
}

/**
 * Tests that `offset: 1` skips one row, and switches to page numbers if not. Some routes ignore
 * `offset` and use `page`. Others take it as a page number, so `offset: 100` would look like the end.
 */
async function checkOffset(reader: PageReader, first: FirstPage): Promise<FirstPage | undefined> {
  const { visit, requests } = first;
  if (!requests.shouldCheckOffset(visit)) return undefined;
  const probe = await reader.tryToRead(requests.with(visit.args, { offset: 1 }), [
    ...BAD_ARGUMENTS,
    404,
  ]);
  if (!probe || probe.page.rows.count === 0) return undefined;
  const isSameAsZero = startsAt(probe, visit, 0);
  if (visit.page.rows.count === 1 ? !isSameAsZero : startsAt(probe, visit, 1)) return undefined;
  // A row with no id may only look new, because one of its values changes with each request.
  if (!isSameAsZero && !findRowId(probe.page.original.part.child(0)!)) return undefined;
  const byPage = requests.byPageNumber(isSameAsZero);
  return { ...first, ...(await readPageOneOrZero(reader, byPage)) };
}

/**
 * If the answer has no cursor, a row's id may serve as one, as with Prisma. To test that, ask for the
 * rows after the last but one, which must start with the last.
 */
async function checkIdAsCursor(
  reader: PageReader,
  first: FirstPage,
): Promise<FirstPage | undefined> {
  const { visit, requests } = first;
  const last = visit.page.rows.count - 1;
  const args = last > 0 && !requests.after(visit) && requests.afterRow(visit, last - 1);
  const probe = args && (await reader.tryToRead(args, [...BAD_ARGUMENTS, 404, 500]));
  if (!probe || !startsAt(probe, visit, last)) return undefined;
  return { ...first, requests: requests.byRowId() };
}

/** Whether the first row of `probe` is the row at this index of `visit`. */
function startsAt(probe: Visit, visit: Visit, index: number): boolean {
  const row = probe.page.original.part.child(0);
  return (
    row !== undefined && identifyRow(row) === identifyRow(visit.page.original.part.child(index)!)
  );
}
