import { parseSentJson } from '../../json/exact-numbers.js';
import { nestsDeeper } from '../../json/scanner.js';

export const TOO_DEEP = Symbol('too deep');

/** Parses JSON text that holds an object or a list. Any other text gives `undefined`. */
export function readBack(text: string, maxLevels: number): object | typeof TOO_DEEP | undefined {
  const trimmed = text.trim();
  // A failed parse is slow, so check the first and last characters first.
  if (!['[]', '{}'].includes(`${trimmed[0]}${trimmed.at(-1)}`)) return undefined;
  if (nestsDeeper(text, maxLevels)) return TOO_DEEP;
  try {
    return parseSentJson(trimmed) as object;
  } catch {
    return undefined;
  }
}
