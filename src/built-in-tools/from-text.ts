/** Hosts send objects and lists as JSON text. Any other value is left as it is. */
export function fromText(sent: unknown): unknown {
  if (typeof sent !== 'string' || !/^\s*[[{]/.test(sent)) return sent;
  try {
    return JSON.parse(sent);
  } catch {
    return sent;
  }
}
