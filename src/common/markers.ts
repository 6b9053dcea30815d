// The markers that replace a redacted or shortened value in a result. An argument that contains one
// is refused, because writing it back would destroy the real value.

export const REDACTED = '[REDACTED]';
export const CUT_MARKER = '…[CUT]';

/** Returns the marker in a string that an agent copied from a result, if there is one. */
export function findMarker(text: string): string | undefined {
  if (text.length < CUT_MARKER.length) return undefined;
  const end = text.trimEnd();
  if (end.endsWith(CUT_MARKER)) return CUT_MARKER;
  if (end === REDACTED) return REDACTED;
  // JSON text, in which a secret was redacted or a string was cut.
  if (!end.endsWith('}') && !end.endsWith(']')) return undefined;
  return [REDACTED, CUT_MARKER].find((marker) => text.includes(`${marker}"`));
}
