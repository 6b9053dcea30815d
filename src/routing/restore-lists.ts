import { isRecord } from '../common/objects.js';

/** Where a list is in a request, such as `['query', 'where', 'ids']`. */
export type ListPath = readonly ['query' | 'body', ...string[]];

/**
 * Undoes what the app's parser did to lists that no URL or form can spell. A flat parser gives a
 * list of one as a string, and `qs` gives a long list as an object with numbers for keys. A handler
 * that loops over `'12'` would act on 1 and 2.
 */
export function restoreLists(
  request: { query?: unknown; body?: unknown },
  paths: readonly ListPath[],
): void {
  for (const [place, ...keys] of paths) {
    const parsed = request[place];
    restoreList(parsed, keys);
    // Express 5 parses the query again each time that it is read.
    if (request[place] === parsed) continue;
    Reflect.defineProperty(request, place, { value: parsed, writable: true, configurable: true });
  }
}

function restoreList(parsed: unknown, [key = '', ...below]: readonly string[]): void {
  if (typeof parsed !== 'object' || !parsed || !Object.hasOwn(parsed, key)) return;
  const holder = parsed as Record<string, unknown>;
  const value = holder[key];
  if (below.length > 0) restoreList(value, below);
  else if (typeof value === 'string') holder[key] = [value];
  else if (isRecord(value) && '0' in value) holder[key] = Object.values(value);
}
