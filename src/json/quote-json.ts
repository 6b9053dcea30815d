import { BACKSLASH, QUOTE } from './scanner.js';

/** For each byte that needs an escape, what follows the backslash. Valid JSON has no others. */
const ESCAPES = new Uint8Array(256);
for (const character of '"\\\t\n\r')
  ESCAPES[character.charCodeAt(0)] = JSON.stringify(character).charCodeAt(2);

/** The most bytes that `quoteJson` writes. */
export const roomToQuote = (json: Buffer): number => json.length * 2 + 2;

/**
 * Writes valid JSON as a JSON string, both in UTF-8, and gives the index after it. By way of
 * `JSON.stringify`, a large result would be copied three times more.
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
