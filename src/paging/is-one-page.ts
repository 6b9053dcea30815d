import type { Tool } from '../catalog/catalog.interface.js';
import { Failure } from '../common/failure.js';
import type { Arguments } from '../invocation/call.js';
import type { Settings } from '../options/settings.js';
import type { ToolSuccess } from '../results/tool-success.js';
import { PageRequests } from './page-requests.js';
import { findTotal, pointsOn, readPage, type Page } from './page.js';
import { choosePaging } from './paging-arguments.js';

/** Completes "It saw ...", for a plain call whose answer is, or may be, one page of a longer list. */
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
  if (total !== undefined)
    return total > page.rows.count
      ? `only one page, ${page.rows.count} of ${total} rows`
      : undefined;
  if (pointsOn(page) || page.signs.pageCount! > 1) return 'only one page of several';
  const takesPages = Object.values(new PageRequests(tool, args, paging).takes).some(Boolean);
  const isLast =
    page.signs.hasMore === false || page.signs.cursor === null || page.rows.count === 0;
  return takesPages && !isLast ? 'only one page, and there may be more' : undefined;
}
