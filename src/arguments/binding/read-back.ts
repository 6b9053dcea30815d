import { parseSentJson } from '../../json/exact-numbers.js';
import { nestsDeeper } from '../../json/scanner.js';

export const TOO_DEEP = Symbol('too deep');

/** The object or list that this JSON text holds, if it holds one. */
export function readBack(text: string, maxLevels: number): object | typeof TOO_DEEP | undefined {
  const trimmed = text.trim();
  // Failing to parse is slow, so most text that is no JSON is told by its ends.
  if (!['[]', '{}'].includes(`${trimmed[0]}${trimmed.at(-1)}`)) return undefined;
  if (nestsDeeper(text, maxLevels)) return TOO_DEEP;
  try {
    return parseSentJson(trimmed) as object;
  } catch {
    return undefined;
  }
}
