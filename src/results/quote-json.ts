import { BACKSLASH, QUOTE } from '../common/json-bytes.js';

/** For each byte that needs an escape, what follows the backslash. Valid JSON has no others. */
const ESCAPES = new Uint8Array(256);
for (const character of '"\\\t\n\r')
  ESCAPES[character.charCodeAt(0)] = JSON.stringify(character).charCodeAt(2);

/**
 * Valid JSON as a JSON string, both in UTF-8. By way of `JSON.stringify`, a large result would be
 * copied three times more.
 */
export function quoteJson(json: Buffer): Buffer {
  const quoted = Buffer.allocUnsafe(json.length * 2 + 2);
  let length = 0;
  quoted[length++] = QUOTE;
  for (let at = 0; at < json.length; at++) {
    const byte = json[at]!;
    const escape = ESCAPES[byte]!;
    if (escape !== 0) quoted[length++] = BACKSLASH;
    quoted[length++] = escape || byte;
  }
  quoted[length++] = QUOTE;
  return quoted.subarray(0, length);
}
