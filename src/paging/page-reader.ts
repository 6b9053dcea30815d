import type { Path } from '../common/dotted-path.js';
import { Failure } from '../common/failure.js';
import type { McpPaging } from '../interfaces/paging.interface.js';
import type { Arguments } from '../invocation/call.js';
import { intendedStatus } from '../results/response-failure.js';
import type { ToolSuccess } from '../results/tool-success.js';
import { overLimit } from './incomplete.js';
import { readPage, type Page } from './page.js';

export type ToolCaller = (args: Arguments) => Promise<ToolSuccess>;

/** A page, with the arguments that it was asked for with. */
export interface Visit {
  readonly args: Arguments;
  readonly page: Page;
}

const MAX_PAGES = 1000;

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

  /** Gives `undefined` if the call fails with one of these statuses. */
  tryToRead(args: Arguments, refusals: readonly number[]): Promise<Visit | undefined> {
    return this.read(args).catch((error: unknown) => {
      if (!hasStatus(error, refusals)) throw error;
      return undefined;
    });
  }
}

export function hasStatus(error: unknown, statuses: readonly number[]): error is Failure {
  if (!(error instanceof Failure) || error.error.code === 'incomplete') return false;
  const status = intendedStatus(error);
  // Only the handler's 404 is about a page. A guard's, or ours for a hidden tool, is about access.
  const isFromHandler = error.error.details !== undefined && !error.isBeforeHandler;
  return statuses.includes(status) && (status !== 404 || isFromHandler);
}
