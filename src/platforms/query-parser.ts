import type { Platform } from './platform.interface.js';

/** What the app's query parser can read. It depends on its version and its options. */
export interface QueryParser {
  /** It reads `a[b]=c` as an object. */
  readonly isNested: boolean;
  /** A nested parser makes an object of a longer list of plain values, or of objects. */
  readonly longestList?: { readonly plain: number; readonly indexed: number };
}

/** Node's and Express's parsers silently drop any further pairs. */
export const MAX_PAIRS = 1000;

/** Learns what the parser can read by trying it. */
export function probeQueryParser(platform: Platform | undefined): QueryParser {
  const read = (query: string): unknown =>
    (platform?.parseQuery(query) as { a?: unknown } | undefined)?.a;
  if (typeof read('a[b]=c') !== 'object') return { isNested: false };

  const findLongestList = (toPair: (index: number) => string): number =>
    findLongest((length) => {
      try {
        return Array.isArray(read(Array.from({ length }, (_, index) => toPair(index)).join('&')));
      } catch {
        // A parser that refuses a list does not misread it.
        return true;
      }
    });
  const plain = findLongestList(() => 'a[]=c');
  const indexed = findLongestList((index) => `a[${index}][b]=c`);
  return { isNested: true, longestList: { plain, indexed } };
}

/** A binary search. With no limit, or no lists at all, there is no length to ask the agent for. */
function findLongest(staysList: (length: number) => boolean): number {
  let [fits, fails] = [1, MAX_PAIRS];
  if (!staysList(fits) || staysList(fails)) return Infinity;
  while (fails - fits > 1) {
    const middle = Math.floor((fits + fails) / 2);
    if (staysList(middle)) fits = middle;
    else fails = middle;
  }
  return fits;
}
