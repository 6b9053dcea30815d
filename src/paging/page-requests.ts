import type { Tool } from '../catalog/catalog.interface.js';
import { getValueAt, withValueAt } from '../common/value-at.js';
import type { McpPaging } from '../interfaces/paging.interface.js';
import type { Arguments } from '../invocation/call.js';
import { toCount } from './page-signs.js';
import { findTotal, type Page } from './page.js';
import {
  findArgument,
  findPagingArguments,
  findRole,
  type PagingArguments,
  type Role,
} from './paging-arguments.js';

/** Nearly every route accepts this many rows in a page. */
const USUAL_SIZE = 100;
const SMALL_SIZE = 20;
const LARGEST_SIZE = 1000;

/** Whether a page's length is one that a route would choose, and so may have been cut at. */
export const isRoundLength = (length: number): boolean => length > 0 && length % 5 === 0;

/** Writes the arguments for each page of one list. */
export class PageRequests {
  readonly takes: PagingArguments;

  constructor(
    private readonly tool: Tool,
    private readonly given: Arguments,
    private readonly paging: McpPaging,
  ) {
    this.takes = findPagingArguments(tool, given, paging);
  }

  /** The argument that counts its way through the list. An offset, unlike a page number, surely starts at 0. */
  get counter(): 'offset' | 'page' | undefined {
    return this.takes.offset ? 'offset' : this.takes.page && 'page';
  }

  get firstPage(): number {
    return this.paging.firstPage ?? (this.takes.page?.schema.default === 0 ? 0 : 1);
  }

  /** Whether the list was begun at page 1, and nothing says that there is no page 0. */
  get mayHavePageZero(): boolean {
    if (this.counter !== 'page' || this.paging.firstPage !== undefined) return false;
    return this.firstPage === 1 && !(Number(this.takes.page!.schema.minimum) >= 1);
  }

  valueIn(args: Arguments, role: Role): unknown {
    return this.takes[role] && getValueAt(args, this.takes[role].path);
  }

  with(args: Arguments, values: Partial<Record<Role, unknown>>): Arguments {
    return Object.entries(values).reduce((changed, [role, value]) => {
      const argument = this.takes[role as Role];
      if (!argument) return changed;
      const asText = argument.schema.type === 'string' && typeof value === 'number';
      return withValueAt(changed, argument.path, asText ? String(value) : value);
    }, args);
  }

  /** Ways to ask for the first page: with the largest size first, and last with the agent's own. */
  firstRequests(): Arguments[] {
    const { given, takes, counter } = this;
    const start = this.with(given, {
      page: counter === 'page' ? this.firstPage : undefined,
      offset: 0,
      ...(!takes.cursor?.mayBeFilter && { cursor: undefined }),
    });
    const own = toCount(this.valueIn(given, 'size'));
    if (!takes.size || (takes.size.mayBeFilter && own !== undefined)) return [start];
    // With no way to a second page, the first must hold everything.
    const preferred = counter || takes.cursor ? Math.max(USUAL_SIZE, own ?? 0) : LARGEST_SIZE;
    const largest =
      this.paging.maxSize ??
      Math.min(toCount(takes.size.schema.maximum) ?? preferred, LARGEST_SIZE);
    const sizes = [largest, ...[USUAL_SIZE, SMALL_SIZE].filter((size) => size < largest)];
    const tried = sizes.map((size) => this.with(start, { size }));
    return sizes.includes(own!) ? tried : [...tried, start];
  }

  /** The arguments for the page after this one, or `undefined` if the tool has none for it. */
  after(page: Page, args: Arguments): Arguments | undefined {
    const { link, nextOffset } = page.signs;
    const linked = link && this.fromLink(link, args);
    if (linked) return linked;
    const cursor = this.findCursor(page, args);
    if (cursor !== undefined)
      return this.with(args, { cursor, page: undefined, offset: undefined });

    const at = this.counter && toCount(this.valueIn(args, this.counter));
    if (at === undefined) return undefined;
    if (this.counter === 'offset')
      return this.with(args, { offset: nextOffset ?? at + page.rows.count });
    return this.with(args, { page: at + 1 });
  }

  /**
   * The first page again, at the length that the route seems to have capped it to. A route that caps
   * in silence may still skip rows by the size that was asked for, and with no total that would not show.
   */
  withCappedSize(page: Page, args: Arguments): Arguments | undefined {
    const { count } = page.rows;
    const size = this.valueIn(args, 'size');
    const isOurSize =
      !this.takes.size?.mayBeFilter || this.valueIn(this.given, 'size') === undefined;
    const isCapped =
      this.counter === 'page' && isOurSize && isRoundLength(count) && count < Number(size);
    const isChecked = findTotal(page) !== undefined || page.signs.hasMore === false;
    return isCapped && !isChecked ? this.with(args, { size: count }) : undefined;
  }

  /** A key that is just called `cursor` holds the next one on some routes, and the current one on others. */
  private findCursor({ signs }: Page, args: Arguments): unknown {
    const cursor = signs.cursor === undefined ? signs.echoes.cursor?.value : signs.cursor;
    const isNew = JSON.stringify(cursor) !== JSON.stringify(this.valueIn(args, 'cursor'));
    return this.takes.cursor && isNew && cursor !== null && cursor !== '' ? cursor : undefined;
  }

  /** Takes a link's paging arguments; or if it has none, such others as `since` that the tool's schema names. */
  private fromLink(link: URLSearchParams, args: Arguments): Arguments | undefined {
    const offered = [...link].flatMap(([name, text]) => {
      const argument = findArgument(this.tool, name);
      const role = findRole(name);
      return argument && (role || argument.schema.type) ? [{ argument, role, text }] : [];
    });
    const moves = offered.some(({ role }) => role && role !== 'size');
    const taken = offered.filter(({ argument, role }) =>
      moves ? role : !role && getValueAt(this.given, argument.path) === undefined,
    );
    if (taken.length === 0) return undefined;
    return taken.reduce(
      (changed, { argument: { path, schema }, role, text }) => {
        const isText = schema.type === 'string' || (role === 'cursor' && !schema.type);
        return withValueAt(changed, path, isText ? text : (toCount(text) ?? text));
      },
      moves ? this.with(args, { page: undefined, offset: undefined }) : args,
    );
  }

  /** For a tool whose arguments are unknown: the `paging` that its first answer suggests, if any. */
  guessPaging(
    { signs: { echoes, cursor, link }, rows }: Page,
    hasMore: boolean,
  ): McpPaging | undefined {
    if (!this.tool.signature.hasUnknownArguments || this.counter || this.takes.cursor || link)
      return undefined;
    const size = echoes.size?.key.replace(/^items_?per_?page$/i, 'limit');
    if (echoes.offset) return { offset: echoes.offset.key, size };
    if (!echoes.page && cursor !== undefined) return { cursor: 'cursor', size };
    const page = echoes.page?.key.replace(/^current_?page$/i, 'page');
    return page || hasMore || isRoundLength(rows.count)
      ? { page: page ?? 'page', size }
      : undefined;
  }
}
