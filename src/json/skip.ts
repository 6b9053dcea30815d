// Steps over the tokens of JSON that `scanJson` has already accepted. Leaving out its checks makes
// indexing or masking a large result several times as fast. Each function takes the index at which
// something starts, and returns the index after it.

import {
  BACKSLASH,
  CLOSE_LIST,
  CLOSE_OBJECT,
  COMMA,
  OPEN_LIST,
  OPEN_OBJECT,
  QUOTE,
  SPACE,
} from './scanner.js';

export function skipString(json: Buffer, start: number): number {
  let at = start + 1;
  for (let unit = json[at++]!; unit !== QUOTE; unit = json[at++]!) if (unit === BACKSLASH) at++;
  return at;
}

/** For a value in a list or an object. It stops at the comma or the bracket that follows the value. */
export function skipValue(json: Buffer, start: number): number {
  let depth = 0;
  for (let at = start; ; at++) {
    const byte = json[at]!;
    if (byte === QUOTE) at = skipString(json, at) - 1;
    else if (byte === OPEN_OBJECT || byte === OPEN_LIST) depth++;
    else if (byte === CLOSE_OBJECT || byte === CLOSE_LIST) depth--;
    if (depth < 0 || (depth === 0 && byte === COMMA)) return at;
  }
}

/** Up to this length, a loop is faster than calling `indexOf`. */
const SHORT_STRING = 24;

/** Like `skipString`, for JSON that is decoded. */
export function skipStringInText(text: string, start: number): number {
  let at = start + 1;
  for (const stop = at + SHORT_STRING; at < stop; at++) {
    const unit = text.charCodeAt(at);
    if (unit === QUOTE) return at + 1;
    if (unit === BACKSLASH) at++;
  }
  for (let quote = text.indexOf('"', at); quote >= 0; quote = text.indexOf('"', quote + 1)) {
    let backslashes = 0;
    while (text.charCodeAt(quote - backslashes - 1) === BACKSLASH) backslashes++;
    if (backslashes % 2 === 0) return quote + 1;
  }
  return text.length;
}

/** For a number, `true`, `false` or `null`. */
export function skipLiteralInText(text: string, start: number): number {
  let at = start;
  for (; at < text.length; at++) {
    const unit = text.charCodeAt(at);
    if (unit === COMMA || unit === CLOSE_LIST || unit === CLOSE_OBJECT || unit <= SPACE) break;
  }
  return at;
}
