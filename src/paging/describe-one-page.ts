import type { Tool } from '../catalog/catalog.interface.js';
import { Failure } from '../common/failure.js';
import type { Arguments } from '../invocation/call.js';
import type { Settings } from '../options/settings.js';
import type { ToolSuccess } from '../results/tool-success.js';
import { mayBePageSize, PageRequests } from './page-requests.js';
import { findTotal, hasTotalOfOwnLength, readPage, saysLast, saysMore, type Page } from './page.js';
import { choosePaging } from './paging-arguments.js';

/** For a script's `call()` whose answer may be one page of a longer list: the text after "call() saw". */
export function describeIfOnePage(
  tool: Tool,
  args: Arguments,
  result: ToolSuccess,
  settings: Settings,
): string | undefined {
  const paging = choosePaging(tool, settings.paging);
  if (paging === false) return undefined;
  let page: Page;
  try {
    page = readPage(result, paging);
  } catch (error) {
    if (error instanceof Failure) return undefined;
    throw error;
  }
  const total = findTotal(page);
  const { count } = page.rows;
  if (total !== undefined && total > count) return `only one page, ${count} of ${total} rows`;
  if (page.signs.hasMore || page.signs.pageCount! > 1) return 'only one page of several';
  if (total !== undefined) return undefined;
  if (saysMore(page) && !hasTotalOfOwnLength(page)) return 'only one page of several';
  const takesPages = Object.values(new PageRequests(tool, args, paging).takes).some(Boolean);
  const isLast =
    saysLast(page) || count === 0 || (hasTotalOfOwnLength(page) && !mayBePageSize(count));
  return takesPages && !isLast ? 'only one page, and there may be more' : undefined;
}
