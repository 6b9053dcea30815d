// What stands in a result for a value that the agent does not get whole. An argument that holds
// one of these is refused, since writing it back would destroy the real value.

export const REDACTED = '[REDACTED]';
export const CUT_MARKER = '…[CUT]';

/** The marker in a string that was copied from a result, if it has one. */
export function findMarker(text: string): string | undefined {
  if (text.length < CUT_MARKER.length) return undefined;
  const end = text.trimEnd();
  if (end.endsWith(CUT_MARKER)) return CUT_MARKER;
  if (end === REDACTED) return REDACTED;
  // JSON text, in which a secret was redacted or a string was cut.
  if (!end.endsWith('}') && !end.endsWith(']')) return undefined;
  return [REDACTED, CUT_MARKER].find((marker) => text.includes(`${marker}"`));
}
