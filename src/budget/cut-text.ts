import { CUT_MARKER } from '../common/markers.js';
import { characterStart } from '../common/text.js';

/** The longest prefix of a text that takes at most `room` characters as a JSON string. */
export function startAsJson(text: string, room: number): string {
  let end = 0;
  let left = room - 2;
  for (const point of text) {
    const isPlain = point >= ' ' && point < '\ud800' && point !== '"' && point !== '\\';
    left -= isPlain ? 1 : JSON.stringify(point).length - 2;
    if (left < 0) break;
    end += point.length;
  }
  return text.slice(0, characterStart(text, end));
}

const BEFORE_FIELD = /^[,;|\t\n]?$/;

/** Yields each line with its line break. In CSV, a break inside quotes does not end a line. */
export function* splitLines(text: string, isCsv: boolean): Generator<string, void> {
  let start = 0;
  let isQuoted = false;
  let closedAt = -1;
  for (const { 0: mark, index } of text.matchAll(isCsv ? /["\n]/g : /\n/g)) {
    if (mark === '\n') {
      if (!isQuoted) yield text.slice(start, (start = index + 1));
    } else if (isQuoted) {
      [isQuoted, closedAt] = [false, index];
    } else {
      // A quote either opens a field or escapes the quote before it. Any other is text, as in 5"
      // nails.
      isQuoted = closedAt === index - 1 || BEFORE_FIELD.test(text.charAt(index - 1));
    }
  }
  if (start < text.length) yield text.slice(start);
}

/** The whole lines that fit in `room` characters or, if none does, the start of the first. */
function startAsLines(text: string, room: number, isCsv: boolean): string {
  let end = 0;
  for (const line of splitLines(text.slice(0, room + 1), isCsv)) {
    if (end + line.length <= room) end += line.length;
  }
  // If a quote is never closed, no line ends, so fall back to any line break.
  end ||= text.slice(0, room).lastIndexOf('\n') + 1;
  return text.slice(0, end || characterStart(text, room));
}

/**
 * Cuts a text to `room` characters, with the cut marker at its end. A table gets no marker, which
 * would read as one more row. `kept` counts the characters of the text itself.
 */
export function cutText(
  text: string,
  room: number,
  isCsv: boolean,
): { text: string; kept: number } {
  if (text.length <= room) return { text, kept: text.length };
  const marker = isCsv ? '' : CUT_MARKER;
  const start = startAsLines(text, Math.max(room - marker.length, 0), isCsv);
  return { text: start + marker, kept: start.length };
}

const SAMPLED_ROWS = 10;

/** Detects CSV that is sent as plain text: its first rows all have as many fields as the header. */
export function looksLikeCsv(text: string): boolean {
  const counts: number[] = [];
  const delimiter = /[,;\t]/.exec(text.slice(0, text.indexOf('\n')))?.[0];
  for (const row of delimiter ? splitLines(text, true) : []) {
    const unquoted = row.replace(/(?<=^|[,;\t"])"[^"]*"/g, '');
    if (counts.push(unquoted.split(delimiter!).length) === SAMPLED_ROWS) break;
  }
  return counts.length > 1 && counts.every((count) => count === counts[0]) && text.includes('"');
}
