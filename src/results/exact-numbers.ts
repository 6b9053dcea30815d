import type { JsonPayload } from './payload.js';

/** Node 22 has it, and Node 20 does not. */
const { rawJSON } = JSON as { rawJSON?: (text: string) => unknown };

/** More digits, or a larger exponent, than a double is sure to hold. */
const MAY_BE_ROUNDED = /\d[\d.]{15}|\d[eE][+-]?\d{3}/;

/** A value that `JSON.stringify` writes with the app's own digits, where Node can. */
export function withExactNumbers({ text, value }: JsonPayload): unknown {
  if (!rawJSON || !MAY_BE_ROUNDED.test(text)) return value;
  return JSON.parse(text, (_key, parsed: unknown, context?: { source?: string }) =>
    typeof parsed === 'number' && String(parsed) !== context!.source
      ? rawJSON(context!.source!)
      : parsed,
  );
}
