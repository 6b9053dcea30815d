import { clip } from '../common/text.js';
import { cutText, splitLines } from './cut-text.js';
import { counted } from './describe-part.js';
import { fitWithNotice, type Fitted, type FitContext } from './fit.js';
import { badSelection } from './follow-path.js';
import { selectText } from './select-text.js';

const MAX_HEADER_LENGTH = 300;

/** Selects from a text, and cuts it at a line's end. */
export function fitText(whole: string, isCsv: boolean, context: FitContext): Fitted {
  const { at = [], fields = [], find } = context.selection;
  const isText = `The result is a text of ${counted(whole.length, 'character')}`;
  if (at.length > 0) throw badSelection(`"at" leads nowhere. ${isText}.`);
  const { text, offset, total, notices } = selectText(whole, context.selection, isCsv);

  // Later pages of a table lack the column names, so repeat them in the notice.
  const [header] = isCsv && (find || offset > 0) ? splitLines(whole, true) : [];
  const all = [
    ...notices,
    ...(fields.length > 0 ? [`${isText}, so "fields" selects nothing in it.`] : []),
    ...(header ? [`The first line is: ${clip(header.trim(), MAX_HEADER_LENGTH)}`] : []),
  ];
  return fitWithNotice(text, all, context, (room) => {
    const { text: shown, kept } = cutText(text, room, isCsv);
    if (kept === text.length) return { text, cuts: [], more: undefined, isNext: false };
    const from = offset > 0 ? `, from offset ${offset}` : '';
    return {
      text: shown,
      cuts: [`the text shows ${kept} of ${total} characters${from}`],
      advice: find ? undefined : 'Its "find" keeps only the lines that hold a text.',
      more: { ...(find && { find }), offset: offset + kept },
      isNext: true,
    };
  });
}
