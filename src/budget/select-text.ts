import { foldAccents } from '../common/fold-accents.js';
import { codePointStart } from '../common/text.js';
import type { Selection } from '../results/selection.interface.js';
import { splitLines } from './cut-text.js';
import { counted, quoteShort } from './describe-part.js';
import { badSelection } from './follow-path.js';

/** Removes case and accents. It lower-cases first, because only then does `İ` have an accent. */
const fold = (text: string): string => foldAccents(text.toLowerCase()).toUpperCase();

export function createTextMatcher(find: string): (text: string) => boolean {
  const wanted = fold(find);
  return (text) => fold(text).includes(wanted);
}

/**
 * Matches a `find` such as "status:late", which finds nothing and could be read as "there is none".
 */
const LIKE_A_QUERY = /[\s,:=<>|*]/;

export const noMatch = (what: string, find: string, description: string): string =>
  `No ${what} holds ${quoteShort(find)}. It is ${description}. Only this answer was searched, and not the tool's other pages.` +
  (LIKE_A_QUERY.test(find.trim())
    ? ' "find" is no query: give one value, with no field name.'
    : '');

const ONLY_MATCHES = 'These are only the matching lines, so do not save them as the whole text.';

export interface SelectedText {
  readonly text: string;
  /** Where `text` starts, and the length of the whole text after `find`. */
  readonly offset: number;
  readonly total: number;
  readonly notices: readonly string[];
}

/** `find` keeps lines, and `offset` counts characters. */
export function selectText(whole: string, selection: Selection, isCsv: boolean): SelectedText {
  const { find, offset: wanted = 0 } = selection;
  const holds = createTextMatcher(find ?? '');
  // CSV doubles a quote inside a field.
  const isMatch = (line: string): boolean =>
    holds(line) || (isCsv && holds(line.replaceAll('""', '"')));
  const text = find ? [...splitLines(whole, isCsv)].filter(isMatch).join('') : whole;
  const total = text.length;
  if (find && total === 0) {
    const notice = noMatch('line', find, `a text of ${counted(whole.length, 'character')}`);
    return { text, offset: 0, total, notices: [notice] };
  }
  if (wanted > 0 && wanted >= total) {
    const subject = find ? 'the matching lines have' : 'the text has';
    throw badSelection(
      `"offset" ${wanted} is past the end: ${subject} ${counted(total, 'character')}.`,
    );
  }
  const offset = codePointStart(text, wanted);
  const notices = total < whole.length && !isCsv ? [ONLY_MATCHES] : [];
  return { text: text.slice(offset), offset, total, notices };
}
