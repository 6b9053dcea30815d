import type { Path } from '../common/dotted-path.js';
import { Failure } from '../common/failure.js';
import type { McpPaging } from '../interfaces/paging.interface.js';
import type { Arguments } from '../invocation/call.js';
import { intendedStatus } from '../results/response-failure.js';
import type { ToolSuccess } from '../results/tool-success.js';
import { overLimit } from './incomplete.js';
import { readPage, type Page } from './page.js';

export type ToolCaller = (args: Arguments) => Promise<ToolSuccess>;

/** One request for a page: the arguments that were sent, and the page that came back. */
export interface Visit {
  readonly args: Arguments;
  readonly page: Page;
}

const MAX_PAGES = 1000;
/** How a route refuses a page size or another paging argument. 413 is our own limit on results. */
export const BAD_ARGUMENTS = [400, 413, 422];
/** How a route refuses a page that it does not have. */
export const NO_SUCH_PAGE = [400, 404, 422];

/** Calls the tool for the pages of one list. */
export class PageReader {
  /** Where the first page had its rows. Once it is set, every page must have them there. */
  rowsPath: Path | undefined;
  private calls = 0;

  constructor(
    private readonly callTool: ToolCaller,
    private readonly paging: McpPaging,
  ) {}

  async read(args: Arguments): Promise<Visit> {
    if (++this.calls > MAX_PAGES) throw overLimit(`${MAX_PAGES} pages`);
    return { args, page: readPage(await this.callTool(args), this.paging, this.rowsPath) };
  }

  /** Returns the failure, in place of throwing it, if it has one of these statuses. */
  readOrRefusal(args: Arguments, statuses: readonly number[]): Promise<Visit | Failure> {
    return this.read(args).catch((error: unknown) => {
      if (!hasStatus(error, statuses)) throw error;
      return error;
    });
  }

  /** Returns `undefined` if the call fails with one of these statuses. */
  async tryToRead(args: Arguments, statuses: readonly number[]): Promise<Visit | undefined> {
    const outcome = await this.readOrRefusal(args, statuses);
    return outcome instanceof Failure ? undefined : outcome;
  }
}

export function hasStatus(error: unknown, statuses: readonly number[]): error is Failure {
  if (!(error instanceof Failure) || error.error.code === 'incomplete') return false;
  const status = intendedStatus(error);
  // Only the handler's 404 is about a page. A guard's, or ours for a hidden tool, is about access.
  const isFromHandler = error.error.details !== undefined && !error.isBeforeHandler;
  return statuses.includes(status) && (status !== 404 || isFromHandler);
}
