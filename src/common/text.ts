/** The lower-case words of a name in any case style: `userID` and `user-id` give `user`, `id`. */
export function splitName(name: string): string[] {
  return (name.match(/[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*|\d+/g) ?? []).map((word) =>
    word.toLowerCase(),
  );
}

/** A name's letters and digits in lower case, so that `page_size` and `pageSize` are the same. */
export const toPlainName = (name: string): string => name.toLowerCase().replace(/[^\p{L}\d]/gu, '');

/** Escapes text for a regular expression that has no `u` flag. It is safe inside `[]` too. */
export const escapeRegExp = (text: string): string => text.replace(/[.*+?^${}()|[\]\\-]/g, '\\$&');

/** The first combining character. No code unit below it joins the previous one. */
const FIRST_COMBINING = 0x300;

/** The last index at or before `at` that does not split a character, such as an emoji or an "é". */
export function characterStart(text: string, at: number): number {
  if (at <= 0 || at >= text.length) return Math.max(0, Math.min(at, text.length));
  if (Math.max(text.charCodeAt(at - 1), text.charCodeAt(at)) < FIRST_COMBINING) return at;
  const { index } = new Intl.Segmenter().segment(text.slice(0, at + 2)).containing(at)!;
  // One character may have thousands of accents. Cut inside it then, so that paging moves on.
  return index > 0 ? index : codePointStart(text, at);
}

export const codePointStart = (text: string, at: number): number =>
  (text.codePointAt(at - 1) ?? 0) > 0xffff ? at - 1 : at;

/** Shortens a text to at most `maxLength` characters, ending with an ellipsis if it was cut. */
export const clip = (text: string, maxLength: number): string =>
  text.length <= maxLength ? text : `${text.slice(0, characterStart(text, maxLength - 1))}…`;
