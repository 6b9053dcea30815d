import { counted } from '../budget/describe-part.js';
import type { Failure } from '../common/failure.js';
import { hashText } from '../store/keys.js';
import { findRowId, identifyRow } from './find-rows.js';
import { incomplete, overLimit } from './incomplete.js';
import { findTotal, type Page } from './page.js';

type Place = 'first' | 'last';

const MAX_ROWS = 100_000;

const [OPEN, COMMA, CLOSE] = ['[', ',', ']'].map((text) => Buffer.from(text)) as [
  Buffer,
  Buffer,
  Buffer,
];

/** The rows read so far, with their pages' total and notices. Rows are kept in buffers, off the heap. */
export class CollectedRows {
  count = 0;
  /** The number of all rows, if a page surely gave it. */
  total: number | undefined;
  /**
   * Whether rows are told apart by id. If the first page's rows have no ids or share one, as in a
   * change log, they are compared by content.
   */
  usesIds: boolean | undefined;
  /** How many empty pages have come since the last one with rows. */
  emptyPagesAtEnd = 0;
  readonly notices = new Set<string>();
  private bytes = 0;
  private readonly pages: Buffer[] = [];
  private readonly pageLengths: number[] = [];
  private readonly seen = new Set<string>();

  constructor(private readonly maxBytes: number) {}

  /** Returns false if all of the page's rows were read before. Throws if only some were, or if the total changed. */
  addPage(page: Page, place: Place = 'last'): boolean {
    const identities = this.identify(page);
    const repeats = identities.filter((identity) => this.seen.has(identity)).length;
    if (repeats > 0 && repeats < page.rows.count) throw this.repeated(repeats);
    if (repeats > 0) return false;
    for (const identity of identities) this.seen.add(identity);
    this.noteTotal(page);
    this.addUnchecked(page, place);
    return true;
  }

  /** Adds the rows without looking for repeats. Throws if a limit is passed. */
  addUnchecked(page: Page, place: Place = 'last'): void {
    for (const notice of page.notices) this.notices.add(notice);
    this.emptyPagesAtEnd = page.rows.count === 0 ? this.emptyPagesAtEnd + 1 : 0;
    if (page.rows.count === 0) return;
    this.pageLengths.push(page.rows.count);
    const json = Buffer.from(page.rows.text.slice(1, -1));
    this.count += page.rows.count;
    this.bytes += json.length;
    if (this.count > MAX_ROWS) throw overLimit(`${MAX_ROWS} rows`);
    if (this.bytes > this.maxBytes)
      throw overLimit(`limits.maxBinaryBytes (${this.maxBytes} bytes)`);
    this.pages.splice(place === 'first' ? 0 : this.pages.length, 0, json);
  }

  /** Whether a page before the last was short, as when a route filters rows after paging. */
  get hasUnevenPages(): boolean {
    const longest = Math.max(...this.pageLengths);
    return this.pageLengths.slice(0, -1).some((length) => length < longest);
  }

  get pageCount(): number {
    return Math.max(this.pages.length, 1);
  }

  /** Such as "91 rows in 8 pages". */
  get summary(): string {
    return `${counted(this.count, 'row')} in ${counted(this.pageCount, 'page')}`;
  }

  toJson(): Buffer {
    return Buffer.concat([OPEN, ...this.pages.flatMap((page) => [COMMA, page]).slice(1), CLOSE]);
  }

  repeated(count: number): Failure {
    const advice = this.usesIds
      ? 'Try again, sorted by a unique field if the tool allows that.'
      : 'Or the rows are just equal: they have no id that tells them apart. Ask for one if the tool allows that, or read the pages one by one.';
    return incomplete(
      `After ${this.summary}, the next page repeated ${counted(count, 'row')}. The route ignores its paging arguments, its order is not stable, or the list changed. ${advice}`,
    );
  }

  private noteTotal(page: Page): void {
    const total = findTotal(page);
    if (total === undefined) return;
    if (total > MAX_ROWS) throw overLimit(`${MAX_ROWS} rows (it has ${total})`);
    if (this.total && this.total !== total)
      throw incomplete(
        `The route's total changed from ${this.total} to ${total} between pages. Try again.`,
      );
    this.total = total;
  }

  private identify({ original }: Page): string[] {
    const rows = [...original.part.children()];
    if (rows.length > 0)
      this.usesIds ??= rows.some(findRowId) && new Set(rows.map(identifyRow)).size === rows.length;
    // A slice of the page's text would keep the whole page in memory, and a hash does not.
    return rows.map((row) => hashText(this.usesIds ? identifyRow(row) : row.text).slice(0, 12));
  }
}
