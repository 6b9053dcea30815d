import { BACKSLASH, QUOTE } from './scanner.js';

/** For each byte that needs an escape, what follows the backslash. Valid JSON has no others. */
const ESCAPES = new Uint8Array(256);
for (const character of '"\\\t\n\r')
  ESCAPES[character.charCodeAt(0)] = JSON.stringify(character).charCodeAt(2);

/** The most bytes that `quoteJson` writes. */
export const maxQuotedLength = (json: Buffer): number => json.length * 2 + 2;

/**
 * Writes UTF-8 JSON into `target` as a JSON string, and returns the index after it. Using
 * `JSON.stringify` would copy a large result three more times.
 */
export function quoteJson(json: Buffer, target: Buffer, start: number): number {
  let end = start;
  target[end++] = QUOTE;
  for (let at = 0, { length } = json; at < length; at++) {
    let byte = json[at]!;
    if ((byte <= QUOTE || byte === BACKSLASH) && ESCAPES[byte] !== 0) {
      target[end++] = BACKSLASH;
      byte = ESCAPES[byte]!;
    }
    target[end++] = byte;
  }
  target[end++] = QUOTE;
  return end;
}
