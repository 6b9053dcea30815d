import type { ListPath } from '../../routing/restore-lists.js';
import type { QueryFormat } from './binding.interface.js';
import { chooseQueryStyle, isCompound, MAX_NESTED_ITEMS } from './query-style.js';

/** Whether this is a list of one, which the app's parser will give as a plain value. */
export const isReadAsPlain = (name: string, value: unknown, format: QueryFormat): boolean =>
  Array.isArray(value) &&
  value.length === 1 &&
  chooseQueryStyle(name, value, format).kind === 'repeated';

/** The lists in a query that the app's parser will not give as lists. */
export function findListsToRestore(
  query: Readonly<Record<string, unknown>>,
  format: QueryFormat,
): ListPath[] {
  return Object.entries(query).flatMap(([name, value]): ListPath[] => {
    if (!isCompound(value)) return [];
    if (isReadAsPlain(name, value, format)) return format.lists?.has(name) ? [['query', name]] : [];
    const { kind } = chooseQueryStyle(name, value, format);
    if (!format.isNested || kind === 'json' || kind === 'joined') return [];
    return findLongLists(value, ['query', ...name.split(/[[\]]/).filter(Boolean)]);
  });
}

function findLongLists(value: object, path: ListPath): ListPath[] {
  const inner = Object.entries(value).flatMap(([key, one]) =>
    isCompound(one) ? findLongLists(one, [...path, key]) : [],
  );
  return Array.isArray(value) && value.length > MAX_NESTED_ITEMS ? [path, ...inner] : inner;
}
