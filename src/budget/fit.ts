import { clip } from '../common/text.js';
import type { ReadCall, Selection } from '../results/selection.interface.js';
import { writeNotice, type CutSummary, type Continuation } from './write-notice.js';

/** A notice's length depends on what was cut, so a few sizes are tried. */
const ATTEMPTS = 3;
const SLACK = 16;

/** Everything about a call that decides how its result is fitted. */
export interface FitContext {
  /** The most characters that the text and the notice may have together. */
  readonly budget: number;
  readonly selection: Selection;
  readonly continuation: Continuation;
  /** The notices of earlier steps. */
  readonly notices: readonly string[];
}

export interface Fitted {
  /** It exceeds the budget only if nothing in it can be cut. */
  readonly text: string;
  /** Empty when there is nothing to say. */
  readonly notice: string;
  readonly isShortened: boolean;
  readonly next?: ReadCall | undefined;
}

export interface Page extends CutSummary {
  readonly text: string;
  /** False if `more` leaves the list that is being paged. The result then has no `next`. */
  readonly isNext: boolean;
}

/** Shares the budget between a text and its notice, which gets at most half. */
export function fitWithNotice(
  text: string,
  notices: readonly string[],
  { budget, continuation, notices: earlier }: FitContext,
  shorten: (room: number) => Page,
): Fitted {
  const said = [...earlier, ...notices].join(' ');
  const half = Math.floor(budget / 2);
  if (text.length + Math.min(said.length, half) <= budget)
    return { text, notice: clip(said, budget - text.length), isShortened: false };

  const before = said && `${clip(said, Math.floor(budget / 5))} `;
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
