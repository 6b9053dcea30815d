/** The lower-case words of a name in any case style: `userID` and `user-id` give `user`, `id`. */
export function wordsOf(name: string): string[] {
  return (name.match(/[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*|\d+/g) ?? []).map((word) =>
    word.toLowerCase(),
  );
}

/** Text that matches itself in a regular expression with no `u` flag, also inside `[]`. */
export const escapeRegExp = (text: string): string => text.replace(/[.*+?^${}()|[\]\\-]/g, '\\$&');

/** Below this, no code unit joins the one before it into one character. */
const FIRST_COMBINING = 0x300;

/** The last place at or before `at` that is not within a character, such as an emoji or an "é". */
export function characterStart(text: string, at: number): number {
  if (at <= 0 || at >= text.length) return Math.max(0, Math.min(at, text.length));
  if (Math.max(text.charCodeAt(at - 1), text.charCodeAt(at)) < FIRST_COMBINING) return at;
  const { index } = new Intl.Segmenter().segment(text.slice(0, at + 2)).containing(at)!;
  // One character may have thousands of accents. Cut inside it then, so that paging moves on.
  return index > 0 ? index : codePointStart(text, at);
}

export const codePointStart = (text: string, at: number): number =>
  (text.codePointAt(at - 1) ?? 0) > 0xffff ? at - 1 : at;

/** The text, or its start and an ellipsis, in at most `maxLength` characters. */
export const clip = (text: string, maxLength: number): string =>
  text.length <= maxLength ? text : `${text.slice(0, characterStart(text, maxLength - 1))}…`;
