import { asText, type Refuse } from './as-text.js';
import type { QueryFormat } from './binding.interface.js';

/** Node's and Express's parsers drop any further pairs without a word. */
const MAX_PAIRS = 1000;
/** Express's extended parser makes an object of a longer list, however it is written. */
const MAX_NESTED_ITEMS = 20;

const isCompound = (value: unknown): value is object =>
  typeof value === 'object' && value !== null && !(value instanceof Date);

/** Why a list may not have reached the app as one: "must be an array" is a riddle to its sender. */
export function hintOnList(name: string, value: unknown, format: QueryFormat): string | undefined {
  const { style, isNested, separators } = format;
  if (!Array.isArray(value) || separators?.has(name) || style === 'json' || style === 'comma')
    return undefined;
  if (isNested && value.length > MAX_NESTED_ITEMS) {
    return `is too long for some query parsers. If the app asks for an array there, send at most ${MAX_NESTED_ITEMS} elements.`;
  }
  if (isNested || style || value.length !== 1 || isCompound(value[0])) return undefined;
  return 'reaches the app as a plain value. If the app asks for an array there, send the element twice.';
}

/** The query string that a REST client would send for these values. */
export function encodeQuery(
  values: Readonly<Record<string, unknown>>,
  { style, isNested, separators }: QueryFormat,
  refuse: Refuse,
): string {
  const pairs: string[] = [];
  let longest = { name: '', pairs: 0 };

  for (const name of Object.keys(values)) {
    const value = values[name];
    const before = pairs.length;
    const add = (key: string, scalar: unknown): void => {
      const encode = (part: unknown): string => encodeURIComponent(asText(part, name, refuse));
      pairs.push(`${encode(key)}=${encode(scalar)}`);
    };
    const addBracketed = (key: string, inner: unknown): void => {
      if (inner === null || inner === undefined) return;
      if (!isCompound(inner)) return add(key, inner);
      if (Array.isArray(inner) && !inner.some(isCompound)) {
        return inner.forEach((item) => addBracketed(`${key}[]`, item));
      }
      for (const [step, item] of Object.entries(inner)) {
        // A parser would read `[role]`, from an empty name, as `role`.
        if (!/^[^[\].]/.test(name) || /[[\]]|^$/.test(step)) {
          refuse(name, 'has an empty key or one with a bracket in it.');
        }
        addBracketed(`${key}[${step}]`, item);
      }
    };
    const refuseSplit = (items: unknown[], separator: string): void => {
      if (!items.some((item) => String(item).includes(separator))) return;
      refuse(name, `has an element with "${separator}" in it, which the app would read as two.`);
    };

    const addJoined = (list: unknown[], separator: string): void => {
      const items = list.map((item) => asText(item, name, refuse));
      refuseSplit(items, separator);
      if (items.length > 0) add(name, items.join(separator));
    };

    if (value === null) continue;
    const isPlainList = Array.isArray(value) && !value.some(isCompound);
    const separator = separators?.get(name);
    if (!isCompound(value)) add(name, value);
    else if (style === 'json') add(name, JSON.stringify(value));
    else if (style === 'comma' && isPlainList) addJoined(value, ',');
    else if (isNested && separator && isPlainList && value.length > MAX_NESTED_ITEMS)
      addJoined(value, separator);
    else if (style === 'brackets' || isNested) addBracketed(name, value);
    else if (Array.isArray(value) && (isPlainList || separator)) {
      // ParseArrayPipe reads each element as JSON.
      const items = value.map((item: unknown) => (isCompound(item) ? JSON.stringify(item) : item));
      if (separator && items.length === 1) refuseSplit(items, separator);
      for (const item of items) add(name, item);
    } else add(name, JSON.stringify(value));

    if (pairs.length - before > longest.pairs) longest = { name, pairs: pairs.length - before };
  }
  if (pairs.length > MAX_PAIRS) {
    refuse(longest.name, `makes the query longer than ${MAX_PAIRS} values. Send fewer.`);
  }
  return pairs.join('&');
}
