// The markers that replace a secret, or the missing end of a text, in a result. An argument that
// contains one is refused, because writing it back would destroy the real value.

export const REDACTED = '[REDACTED]';
export const CUT_MARKER = '…[CUT]';

/** Models add to a cut text, and some type the ellipsis as three dots. */
const CUT = /(?:…|\.\.\.)\[CUT\]/;
/** Alone, or in place of a value in JSON text, a URL or a list of variables. Prose may mention it. */
const REDACTED_VALUE = /^\s*\[REDACTED\]\s*$|^\S*[=:]\[REDACTED\]|^\s*[[{][^]*\[REDACTED\][\\"&@]/;
const REDACTED_VARIABLE = /^(?:export )?\w+=\[REDACTED\]$/m;

/** Returns the marker in a string that an agent copied from a result, if there is one. */
export function findMarker(text: string): string | undefined {
  if (text.includes('[CUT]') && CUT.test(text)) return CUT_MARKER;
  if (!text.includes(REDACTED)) return undefined;
  return REDACTED_VALUE.test(text) || REDACTED_VARIABLE.test(text) ? REDACTED : undefined;
}
