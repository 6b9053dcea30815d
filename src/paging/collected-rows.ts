import { counted } from '../budget/describe-part.js';
import { Failure } from '../common/failure.js';
import type { JsonPart } from '../json/json-part.js';
import { hashText } from '../store/keys.js';
import { findId } from './find-rows.js';
import type { Page } from './page.js';

export const MAX_ROWS = 100_000;

const [OPEN, COMMA, CLOSE] = ['[', ',', ']'].map((text) => Buffer.from(text)) as [
  Buffer,
  Buffer,
  Buffer,
];

/** The rows of the pages read so far, as JSON outside the heap, and which rows those are. */
export class CollectedRows {
  count = 0;
  private bytes = 0;
  private readonly pages: Buffer[] = [];
  private readonly seen = new Set<string>();
  /** False once one page has shown that `id` is not what tells rows apart, as in a list of changes. */
  private usesIds: boolean | undefined;

  constructor(private readonly maxBytes: number) {}

  /** How many of the page's rows an earlier page had too. */
  countRepeats(page: Page): number {
    return this.identify(page).filter((identity) => this.seen.has(identity)).length;
  }

  add(page: Page, place: 'first' | 'last' = 'last'): void {
    if (page.rows.count === 0) return;
    const json = Buffer.from(page.rows.text.slice(1, -1));
    this.count += page.rows.count;
    this.bytes += json.length;
    if (this.count > MAX_ROWS) throw this.overLimit(`${MAX_ROWS} rows`);
    if (this.bytes > this.maxBytes)
      throw this.overLimit(`limits.maxBinaryBytes (${this.maxBytes} bytes)`);
    for (const identity of this.identify(page)) this.seen.add(identity);
    this.pages.splice(place === 'first' ? 0 : this.pages.length, 0, json);
  }

  /** Such as "91 rows in 8 pages". */
  get summary(): string {
    return `${counted(this.count, 'row')} in ${counted(Math.max(this.pages.length, 1), 'page')}`;
  }

  toJson(): Buffer {
    return Buffer.concat([OPEN, ...this.pages.flatMap((page) => [COMMA, page]).slice(1), CLOSE]);
  }

  overLimit(limit: string): Failure {
    return incomplete(
      `The list is over the limit of ${limit}. Narrow the request with a filter.`,
      413,
    );
  }

  private identify({ own }: Page): string[] {
    const rows = [...own.part.children()];
    const ids = rows.map((row) => findId(row)?.text);
    if (rows.length > 0) this.usesIds ??= new Set(ids).size === rows.length;
    // A slice of the page's text would keep the whole page in memory, and a hash does not.
    const identify = (row: JsonPart, at: number): string =>
      hashText((this.usesIds && ids[at]) || row.text).slice(0, 12);
    return rows.map(identify);
  }
}

/** The one way in which `all` ends when it cannot be sure of having every row. */
export const incomplete = (reason: string, status = 409): Failure =>
  Failure.of(
    status,
    'incomplete',
    `${reason} No rows are given, since a part would look like the whole.`,
  );
