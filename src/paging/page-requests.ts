import { readCount } from '../built-in-tools/read-arguments.js';
import type { Tool } from '../catalog/catalog.interface.js';
import { getValueAt, withValueAt } from '../common/value-at.js';
import type { McpPaging } from '../interfaces/paging.interface.js';
import type { Arguments } from '../invocation/call.js';
import { parseKeepingDigits } from '../json/exact-numbers.js';
import { findRowId } from './find-rows.js';
import type { Visit } from './page-reader.js';
import { findTotal, saysLast, type Page } from './page.js';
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

/** Whether a developer might choose this as a page size: 5, 12 or 64, but not 7 or 31. */
export const mayBePageSize = (length: number): boolean =>
  length >= 5 && [4, 5, 6].some((step) => length % step === 0);

/** What the first requests revealed about a route's paging. It overrides the `paging` option. */
interface Findings {
  readonly paging?: McpPaging;
  readonly usesRowIds?: boolean;
}

/** Writes the arguments for each page of one list. */
export class PageRequests {
  /** The tool's paging arguments, by role. */
  readonly takes: PagingArguments;
  private readonly paging: McpPaging;

  constructor(
    private readonly tool: Tool,
    /** The agent's arguments. */
    private readonly given: Arguments,
    /** The `paging` option. */
    private readonly declared: McpPaging,
    private readonly findings: Findings = {},
  ) {
    this.paging = { ...declared, ...findings.paging };
    this.takes = findPagingArguments(tool, given, this.paging);
  }

  /** The role of the argument that says where a page starts. An offset is preferred: it always starts at 0. */
  get position(): 'offset' | 'page' | undefined {
    return this.takes.offset ? 'offset' : this.takes.page && 'page';
  }

  /** Whether the id of a page's last row is sent as the cursor. */
  get usesRowIds(): boolean {
    return this.findings.usesRowIds ?? false;
  }

  /** Whether the page after this one is asked for by page number or offset, and not by cursor. */
  goesByPosition(visit: Visit): boolean {
    const next = this.after(visit) ?? visit.args;
    return this.position !== undefined && this.valueIn(next, this.position) !== undefined;
  }

  /** Whether the page has as many rows as were asked for, or as a route might cap it to. */
  mayBeFull({ page: { rows }, args }: Visit): boolean {
    return mayBePageSize(rows.count) || rows.count >= Number(this.valueIn(args, 'size'));
  }

  private get firstPage(): number {
    return this.paging.firstPage ?? (this.takes.page?.schema.default === 0 ? 0 : 1);
  }

  /** Whether the list was begun at page 1, and nothing says that there is no page 0. */
  get mayHavePageZero(): boolean {
    if (this.position !== 'page' || this.paging.firstPage !== undefined) return false;
    return this.firstPage === 1 && !(Number(this.takes.page!.schema.minimum) >= 1);
  }

  valueIn(args: Arguments, role: Role): unknown {
    return this.takes[role] && getValueAt(args, this.takes[role].path);
  }

  /** Sets those of the values that the tool takes. `undefined` removes an argument, unless it is required. */
  with(args: Arguments, values: Partial<Record<Role, unknown>>): Arguments {
    return Object.entries(values).reduce((changed, [role, value]) => {
      const argument = this.takes[role as Role];
      if (!argument || (value === undefined && argument.isRequired)) return changed;
      const asText = argument.schema.type === 'string' && typeof value === 'number';
      return withValueAt(changed, argument.path, asText ? String(value) : value);
    }, args);
  }

  /** Requests for the first page, to try in order: the largest page size first, the agent's own last. */
  firstRequests(): Arguments[] {
    const { given, takes, position } = this;
    const start = this.with(given, {
      page: position === 'page' || takes.page?.isRequired ? this.firstPage : undefined,
      offset: 0,
      ...(!takes.cursor?.mayBeFilter && { cursor: undefined }),
    });
    if (!this.choosesSize) return [start];
    const own = readCount(this.valueIn(given, 'size'));
    const { maximum, enum: allowed } = takes.size!.schema;
    const limit = readCount(Array.isArray(allowed) ? Math.max(...allowed.map(Number)) : maximum);
    // With no way to a second page, the first must hold everything.
    const preferred = position || takes.cursor ? Math.max(USUAL_SIZE, own ?? 0) : LARGEST_SIZE;
    const largest = this.paging.maxSize ?? Math.min(limit ?? preferred, LARGEST_SIZE);
    const sizes = [largest, ...[USUAL_SIZE, SMALL_SIZE].filter((size) => size < largest)];
    const tried = sizes.map((size) => this.with(start, { size }));
    return sizes.includes(own!) ? tried : [...tried, start];
  }

  /** False if the agent sent a `size` that may be a filter, such as a shoe size. It is then left alone. */
  private get choosesSize(): boolean {
    const { size } = this.takes;
    return Boolean(size) && !(size!.mayBeFilter && this.valueIn(this.given, 'size') !== undefined);
  }

  /**
   * If the route seems to have capped the page size, returns the same request with that size. Asked
   * for 100, a route may give 25 rows, yet skip 100 for page 2, or call this short page the last.
   */
  withCappedSize({ page, args }: Visit): Arguments | undefined {
    const { count } = page.rows;
    const total = findTotal(page);
    const mayBeCapped = mayBePageSize(count) && count < Number(this.valueIn(args, 'size'));
    const maySkipRows = this.position === 'page' && total === undefined;
    const mayEndEarly = saysLast(page) && total !== count && (this.position || this.takes.cursor);
    return mayBeCapped && (maySkipRows || mayEndEarly)
      ? this.with(args, { size: count })
      : undefined;
  }

  /** The arguments for the page after this one, or `undefined` if the tool has none for it. */
  after(visit: Visit): Arguments | undefined {
    const { page, args } = visit;
    if (this.usesRowIds) return this.afterRow(visit, page.rows.count - 1);
    const named = this.fromAnswer(visit);
    if (named) return named;
    const at = this.position && readCount(this.valueIn(args, this.position));
    if (at === undefined) return undefined;
    return this.position === 'page'
      ? this.with(args, { page: at + 1 })
      : this.with(args, { offset: page.signs.nextOffset ?? at + page.rows.count });
  }

  /** The arguments for the page that lies this many full pages after `visit`. Needs a `position`. */
  jump({ page, args }: Visit, pages: number): Arguments {
    const role = this.position!;
    const step = role === 'page' ? 1 : page.rows.count;
    return this.with(args, { [role]: Number(this.valueIn(args, role)) + pages * step });
  }

  /** The arguments with the id of the row at this index as the cursor. */
  afterRow({ page, args }: Visit, index: number): Arguments | undefined {
    const row = page.original.part.child(index);
    const id = this.takes.cursor && row && findRowId(row);
    return id && this.with(args, { cursor: parseKeepingDigits(id.text) });
  }

  /** The next page as the answer itself names it, with a link or a cursor. */
  private fromAnswer({ page: { signs }, args }: Visit): Arguments | undefined {
    const linked = signs.link && this.fromLink(signs.link, args);
    if (linked || !this.takes.cursor) return linked;
    // A key that is just called `cursor` holds the next one on some routes, and the current one on others.
    const other = signs.echoes.cursor?.value ?? (this.takes.page ? undefined : signs.nextPage);
    const cursor = signs.cursor === undefined ? other : signs.cursor;
    const isNew = JSON.stringify(cursor) !== JSON.stringify(this.valueIn(args, 'cursor'));
    if (!isNew || (cursor ?? '') === '') return undefined;
    return this.with(args, { cursor, page: undefined, offset: undefined });
  }

  /** Copies the link's paging arguments. If it has none, copies others that the tool takes, such as `since`. */
  private fromLink(link: URLSearchParams, args: Arguments): Arguments | undefined {
    const offered = [...link].flatMap(([name, text]) => {
      const argument = findArgument(this.tool, name);
      const role = findRole(name);
      return argument && (role || argument.schema.type) ? [{ argument, role, text }] : [];
    });
    const hasPosition = offered.some(({ role }) => role && role !== 'size');
    const taken = offered.filter(({ argument, role }) =>
      hasPosition ? role : !role && getValueAt(this.given, argument.path) === undefined,
    );
    if (taken.length === 0) return undefined;
    return taken.reduce(
      (changed, { argument: { path, schema }, role, text }) => {
        const isText = schema.type === 'string' || (role === 'cursor' && !schema.type);
        return withValueAt(changed, path, isText ? text : (readCount(text) ?? text));
      },
      hasPosition ? this.with(args, { page: undefined, offset: undefined }) : args,
    );
  }

  /** Whether paging would rely on an offset that was recognised only by its name. */
  shouldCheckOffset(visit: Visit): boolean {
    if (this.position !== 'offset' || this.declared.offset || this.fromAnswer(visit)) return false;
    // A total reveals missing rows anyway, so then the check helps only if `page` is an alternative.
    return findTotal(visit.page) === undefined || Boolean(this.takes.page);
  }

  /** Switches from offsets to page numbers. `isSameAsZero` means that offset 1 gave the same rows as 0. */
  byPageNumber(isSameAsZero: boolean): PageRequests {
    const { page, offset } = this.takes;
    const paging: McpPaging =
      page && isSameAsZero
        ? { page: page.path.join('.') }
        : { page: offset!.path.join('.'), firstPage: isSameAsZero ? 1 : 0 };
    const given = this.with(this.given, { offset: offset!.isRequired ? 0 : undefined });
    return new PageRequests(this.tool, given, this.declared, {
      paging: { size: this.paging.size, ...paging },
    });
  }

  fromPageZero(): PageRequests {
    const paging = { ...this.findings.paging, firstPage: 0 as const };
    return new PageRequests(this.tool, this.given, this.declared, { paging });
  }

  byRowId(): PageRequests {
    const findings = { ...this.findings, usesRowIds: true };
    return new PageRequests(this.tool, this.given, this.declared, findings);
  }

  /** For a tool whose arguments are unknown: the requests that its first answer suggests, if any. */
  guessFrom({ signs, rows }: Page, hasMore: boolean): PageRequests | undefined {
    const { echoes, cursor, link } = signs;
    if (!this.tool.signature.hasUnknownArguments || this.position || this.takes.cursor || link)
      return undefined;
    const size = this.declared.size ?? echoes.size?.key.replace(/^items_?per_?page$/i, 'limit');
    const page = echoes.page?.key.replace(/^current_?page$/i, 'page');
    const guess = (paging: McpPaging): PageRequests =>
      new PageRequests(this.tool, this.given, this.declared, { paging: { size, ...paging } });
    // Spring's answer has both an offset and a `pageNumber`, and takes only `page`.
    if (echoes.offset) return guess({ offset: echoes.offset.key, page: page && 'page' });
    if (!page && cursor !== undefined) return guess({ cursor: 'cursor' });
    return page || hasMore || mayBePageSize(rows.count)
      ? guess({ page: page ?? 'page' })
      : undefined;
  }

  /** Notices for an agent that asked to start later in the list, saying whether that was honoured. */
  describeStart(firstArgs: Arguments): string[] {
    return (['page', 'offset', 'cursor'] as const).flatMap((role) => {
      const sent = this.valueIn(this.given, role);
      const isLater = role === 'cursor' ? Boolean(sent) : Number(sent) > (role === 'page' ? 1 : 0);
      if (!isLater) return [];
      const name = this.takes[role]!.path.join('.');
      return this.valueIn(firstArgs, role) === sent
        ? `The rows start at your "${name}".`
        : `Your "${name}" was not used: the rows start at the first page.`;
    });
  }
}
