import { clip } from '../common/text.js';
import type { ReadCall, Selection } from '../results/selection.interface.js';
import { writeNotice, type CutSummary, type Continuation } from './write-notice.js';

/** The notice's length depends on what was cut, and the reverse, so `fitWithNotice` tries a few times. */
const ATTEMPTS = 3;
const SLACK = 16;
const MIN_NOTICE_LENGTH = 80;

/** Everything about a call that decides how its result is fitted. */
export interface FitContext {
  /** The most characters that the text and the notice may have together. */
  readonly budget: number;
  readonly selection: Selection;
  readonly continuation: Continuation;
  /** The notices of earlier steps. */
  readonly notices: readonly string[];
  /** The response header that leads to the route's next page, if there is one. */
  readonly pagingHeader?: string | undefined;
}

export interface Fitted {
  /** It exceeds the budget only if nothing in it can be cut. */
  readonly text: string;
  /** Empty when there is nothing to say. */
  readonly notice: string;
  readonly isShortened: boolean;
  readonly next?: ReadCall | undefined;
}

export interface ShortenedPage extends CutSummary {
  readonly text: string;
  /** False if `more` leaves the list that is being paged. The result then has no `next`. */
  readonly isNext: boolean;
}

/**
 * Joins notices into at most `room` characters. The longest are cut first, so that a long header
 * cannot push out "This is one page".
 */
function joinWithin(notices: readonly string[], room: number): string {
  let left = room + 1;
  let share = room;
  const lengths = notices.map(({ length }) => length).sort((a, b) => a - b);
  for (const [at, length] of lengths.entries()) {
    share = Math.floor(left / (lengths.length - at)) - 1;
    if (length > share) break;
    left -= length + 1;
  }
  // With so little room, one whole notice says more than the start of each.
  const most = Math.max(share, MIN_NOTICE_LENGTH);
  return clip(notices.map((notice) => clip(notice, most)).join(' '), room);
}

/** Shares the budget between a text and its notice, which gets at most half. */
export function fitWithNotice(
  text: string,
  notices: readonly string[],
  { budget, continuation, notices: earlier }: FitContext,
  shorten: (room: number) => ShortenedPage,
): Fitted {
  const all = [...earlier, ...notices];
  const said = all.join(' ');
  const half = Math.floor(budget / 2);
  if (text.length + Math.min(said.length, half) <= budget)
    return { text, notice: joinWithin(all, budget - text.length), isShortened: false };

  const before = said && `${joinWithin(all, Math.floor(budget / 5))} `;
  let reserved = before.length;
  for (let attempt = 1; ; attempt++) {
    const page = shorten(budget - reserved);
    const own = page.cuts.length > 0 ? writeNotice(page, continuation, half - before.length) : '';
    const notice = (before + own).trimEnd();
    if (page.text.length + notice.length <= budget || reserved === half) {
      const { more, isNext } = page;
      const next =
        'call' in continuation && more && isNext ? { ...continuation.call, ...more } : undefined;
      return { text: page.text, notice, isShortened: true, next };
    }
    reserved = attempt < ATTEMPTS ? Math.min(notice.length + SLACK, half) : half;
  }
}
