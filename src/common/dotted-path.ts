/** The keys and array indexes that lead from the root of a value to a part of it. */
export type Path = readonly (string | number)[];

/** In a path, stands for every element of a list or every key of an object. */
export const ANY_KEY = '*';

const KEY = /\[\]|[^[\].]+/g;

/**
 * The keys of a path, however it is spelled: `items.0.id`, `items[0].id` and `items[0][id]` are
 * the same, and so are `items[].id` and `items.*.id`. JSONPath's leading `$` is dropped.
 */
export function parsePath(path: string, maxKeys = Infinity): string[] {
  const keys: string[] = [];
  for (const [key] of path.replace(/^\$(?=[.[]|$)/, '').matchAll(KEY)) {
    if (keys.push(key === '[]' ? ANY_KEY : key) >= maxKeys) break;
  }
  return keys;
}
