import { counted } from '../budget/describe-part.js';
import type { Tool } from '../catalog/catalog.interface.js';
import type { Path } from '../common/dotted-path.js';
import { Failure } from '../common/failure.js';
import type { McpPaging } from '../interfaces/paging.interface.js';
import type { Arguments } from '../invocation/call.js';
import type { Settings } from '../options/settings.js';
import { intendedStatus } from '../results/response-failure.js';
import type { ToolSuccess } from '../results/tool-success.js';
import { CollectedRows, incomplete, MAX_ROWS } from './collected-rows.js';
import { isRoundLength, PageRequests } from './page-requests.js';
import { toCount } from './page-signs.js';
import { describeShape, findTotal, pointsOn, readPage, type Page } from './page.js';
import { choosePaging, ROLES } from './paging-arguments.js';

export interface AllRows {
  /** A JSON list. */
  readonly json: Buffer;
  /** Why these are all the rows, such as "91 rows in 8 pages, matching the route's total." */
  readonly evidence: string;
  /** False where the route gave nothing to check the end of the list against. */
  readonly isProven: boolean;
  readonly notices: readonly string[];
}

interface Visit {
  readonly args: Arguments;
  readonly page: Page;
}

/** Why the walk stopped. `no next` means that the tool has no argument that leads further. */
type Ending = 'total' | 'last page' | 'empty page' | 'same page' | 'no next';

const MAX_PAGES = 1000;
/** How a route, or our own limit on results, refuses a page size. */
const SIZE_REFUSED = [400, 413, 422];
const BY_HAND = 'Call the tool without "all" to see how it pages.';

/** Reads one list from its first page to evidence of its end. A short page is no such evidence. */
export class PageWalk {
  private readonly rows: CollectedRows;
  private readonly notices = new Set<string>();
  private readonly isWholeList: boolean;
  private paging: McpPaging;
  private requests: PageRequests;
  private rowsPath: Path | undefined;
  private total: number | undefined;
  private calls = 0;
  /** Nothing but the length of the first answer suggested that the route has pages. */
  private isBlindGuess = false;
  private isProven = true;

  constructor(
    private readonly tool: Tool,
    private readonly given: Arguments,
    private readonly callTool: (args: Arguments) => Promise<ToolSuccess>,
    settings: Settings,
  ) {
    const paging = choosePaging(tool, settings.paging);
    this.isWholeList = paging === false;
    this.paging = paging || {};
    this.requests = new PageRequests(tool, given, this.paging);
    this.rows = new CollectedRows(settings.limits.maxBinaryBytes);
  }

  async run(): Promise<AllRows> {
    const first = this.isWholeList ? await this.visit(this.given) : await this.visitFirst();
    this.rowsPath = first.page.own.path;
    this.keep(first.page);
    const evidence = this.isWholeList
      ? '. The server knows this list to be whole'
      : await this.walkFrom(first);
    return {
      json: this.rows.toJson(),
      evidence: `${this.rows.summary}${evidence}.`,
      isProven: this.isProven,
      notices: [...describeShape(first.page), ...this.notices],
    };
  }

  private async visitFirst(): Promise<Visit> {
    const first = await this.visitWithLargestSize();
    const hasMore = pointsOn(first.page) || (findTotal(first.page) ?? 0) > first.page.rows.count;
    const guess = this.requests.guessPaging(first.page, hasMore);
    if (!guess) return first;
    this.isBlindGuess = !hasMore && !first.page.signs.echoes.page;
    const known = this.requests;
    this.requests = new PageRequests(this.tool, this.given, { ...this.paging, ...guess });
    return this.visitWithLargestSize().catch((error: unknown) => {
      if (!isRefusal(error)) throw error;
      this.requests = known;
      return first;
    });
  }

  private async visitWithLargestSize(): Promise<Visit> {
    const { takes } = this.requests;
    const tries = this.requests.firstRequests();
    for (const args of tries.slice(0, -1)) {
      try {
        const visit = await this.visit(args);
        const capped = this.requests.withCappedSize(visit.page, args);
        if (capped) return await this.visit(capped);
        // If `size` was a filter after all, it is our own value that emptied the list.
        if (visit.page.rows.count > 0 || !takes.size!.mayBeFilter) return visit;
      } catch (error) {
        if (!isRefusal(error)) throw error;
        if (
          error.error.code === 'invalid_arguments' &&
          !error.message.includes(takes.size!.path.at(-1)!)
        )
          throw error;
      }
    }
    return this.visit(tries.at(-1)!);
  }

  /** Gives the end of the sentence that states the evidence. */
  private async walkFrom(first: Visit): Promise<string> {
    this.noteReplacedStart(first.args);
    let last = first;
    let ending = this.findEnding(last, undefined);
    while (!ending) {
      const next = await this.visitLater(this.requests.after(last.page, last.args)!);
      const repeats = this.rows.countRepeats(next.page);
      if (repeats > 0 && repeats < next.page.rows.count) throw this.repeated(repeats);
      if (repeats === 0) this.keep(next.page);
      ending = repeats > 0 ? 'same page' : this.findEnding(next, last);
      last = next;
    }
    if (this.requests.mayHavePageZero && this.total !== this.rows.count)
      await this.addPageZero(first.args);
    return this.judge(ending, last, last === first);
  }

  private findEnding({ page, args }: Visit, before: Visit | undefined): Ending | undefined {
    const { hasMore, cursor, pageCount } = page.signs;
    const { requests, rows, total } = this;
    const next = requests.after(page, args);
    if (hasMore === false) return 'last page';
    // Some routes give the length of the page as `total`, so one full page needs a look at the next.
    const needsLook = !before && next && isRoundLength(rows.count) && pageCount === undefined;
    if (total !== undefined && rows.count >= total && !pointsOn(page) && !needsLook) return 'total';
    // A route that filters after paging may give an empty page, and say that more follow.
    const skipsPage = (hasMore || cursor) && JSON.stringify(next) !== JSON.stringify(args);
    if (page.rows.count === 0 && !(skipsPage && next)) return 'empty page';
    const pointedOn = before && before.page.signs.hasMore === undefined && pointsOn(before.page);
    if (!pointsOn(page) && (pointedOn || (cursor === null && !next))) return 'last page';
    if (!pointsOn(page) && Number(requests.valueIn(args, 'page')) >= pageCount!) return 'last page';
    return next ? undefined : 'no next';
  }

  /** Pages may start at 0. Without `page` a route gives its first, and that spares it a negative offset. */
  private async addPageZero(firstArgs: Arguments): Promise<void> {
    for (const number of [undefined, 0]) {
      const visit = await this.visitLater(this.requests.with(firstArgs, { page: number })).catch(
        (error: unknown) => {
          const status =
            error instanceof Failure &&
            error.cause instanceof Failure &&
            intendedStatus(error.cause);
          if (![400, 404, 422, 500].includes(status || 0)) throw error;
        },
      );
      if (!visit) continue;
      const repeats = this.rows.countRepeats(visit.page);
      if (repeats === 0) this.keep(visit.page, 'first');
      else if (repeats < visit.page.rows.count) throw this.repeated(repeats);
      const isAnswered = repeats > 0 ? this.total === undefined : visit.page.rows.count > 0;
      if (isAnswered) return;
    }
  }

  private judge(ending: Ending, { page, args }: Visit, isOnlyPage: boolean): string {
    const { rows, total, requests } = this;
    const ignored = ending === 'same page' ? ' A later page was the same as an earlier one.' : '';
    if (total !== undefined && total !== rows.count)
      throw incomplete(
        `The route's total is ${total}, but it gave ${rows.summary}.${ignored} ${BY_HAND}`,
      );
    const hasMore = pointsOn(page) || (isOnlyPage && page.signs.pageCount! > 1);
    if (page.signs.hasMore || (ending === 'no next' && hasMore && total === undefined))
      throw incomplete(
        `After ${rows.summary} the route says that it has more, but no argument leads there. ${BY_HAND}`,
      );
    if (total !== undefined) return ", matching the route's total";
    if (ending === 'last page') return ", up to the route's last page";
    if (ending === 'empty page') return ', up to an empty page';
    if (ending === 'same page' && !this.isBlindGuess) throw this.repeated(page.rows.count);

    this.isProven = false;
    const size = toCount(page.signs.echoes.size?.value ?? requests.valueIn(args, 'size'));
    if (this.isBlindGuess || (size === undefined && !requests.takes.cursor))
      return '. The route shows no sign of paging, so this is its one answer, and rows that it holds back would not show';
    if (rows.count >= size! || rows.count % 50 === 0)
      throw incomplete(
        `The route gave a full page of ${counted(rows.count, 'row')}, and no way to the next. Narrow the request with a filter.`,
      );
    return '. That is less than a full page, and the route gives no total and no next page, so nothing proves that it is all';
  }

  private keep(page: Page, place?: 'first'): void {
    for (const notice of page.notices) this.notices.add(notice);
    this.rows.add(page, place);
    // Past the end, a total that the database counts beside each row is 0.
    const total = page.rows.count === 0 && this.rows.count > 0 ? undefined : findTotal(page);
    if (total === undefined || this.isWholeList) return;
    if (total > MAX_ROWS) throw this.rows.overLimit(`${MAX_ROWS} rows (it has ${total})`);
    if (this.total && this.total !== total)
      throw incomplete(
        `The route's total changed from ${this.total} to ${total} between pages. Try again.`,
      );
    this.total = total;
  }

  /** A later page's error must not read as the answer for the whole list. */
  private async visitLater(args: Arguments): Promise<Visit> {
    if (this.calls >= MAX_PAGES) throw this.rows.overLimit(`${MAX_PAGES} pages`);
    try {
      return await this.visit(args);
    } catch (cause) {
      if (!(cause instanceof Failure)) throw cause;
      const { error } = incomplete(
        `After ${this.rows.summary}, the next page failed: ${cause.message}`,
        cause.status,
      );
      throw new Failure(
        { error: { ...error, details: cause.error, headers: cause.error.headers } },
        { cause },
      );
    }
  }

  private async visit(args: Arguments): Promise<Visit> {
    this.calls++;
    return { args, page: readPage(await this.callTool(args), this.paging, this.rowsPath) };
  }

  private noteReplacedStart(firstArgs: Arguments): void {
    for (const role of ROLES) {
      const sent = this.requests.valueIn(this.given, role);
      const isLater = role === 'cursor' ? Boolean(sent) : Number(sent) > (role === 'page' ? 1 : 0);
      if (role === 'size' || !isLater) continue;
      const name = this.requests.takes[role]!.path.join('.');
      const isKept = this.requests.valueIn(firstArgs, role) === sent;
      this.notices.add(
        isKept
          ? `The rows start at your "${name}".`
          : `Your "${name}" was not used: the rows start at the first page.`,
      );
    }
  }

  private repeated(count: number): Failure {
    return incomplete(
      `After ${this.rows.summary}, the next page repeated ${counted(count, 'row')}. The route ignores its paging arguments, its order is not stable, or the list changed. Try again, sorted by a unique field if the tool allows that.`,
    );
  }
}

const isRefusal = (error: unknown): error is Failure =>
  error instanceof Failure && SIZE_REFUSED.includes(intendedStatus(error));
