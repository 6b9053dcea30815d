import { setTimeout as sleep } from 'node:timers/promises';
import type { PageVisit } from '../../platforms/page-visit.js';

/** The longest gap between two clicks that Windows and macOS, by default, take for a double click. */
const DOUBLE_CLICK_MS = 500;

/** Browsers send this header with a navigation that the user began, and with its redirects. */
export const isFromClick = ({ request }: PageVisit): boolean =>
  request.headers['sec-fetch-user'] === '?1';

/**
 * Holds back a page that has a button such as Allow. The browser shows the previous page meanwhile,
 * so the second half of a double click lands there, and not on a button that the user has not seen.
 */
export async function waitOutDoubleClick(visit: PageVisit): Promise<void> {
  if (isFromClick(visit)) await sleep(DOUBLE_CLICK_MS);
}
