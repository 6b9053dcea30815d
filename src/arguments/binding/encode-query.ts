import { maxHeaderSize } from 'node:http';
import { MAX_PAIRS } from '../../platforms/query-parser.js';
import { asText, type Refuse } from './as-text.js';
import type { QueryFormat } from './binding.interface.js';
import { isCompound, chooseQueryStyle } from './query-style.js';

type Pair = readonly [key: string, value: unknown];

/** The query string that a REST client would send for these values. */
export function encodeQuery(
  values: Readonly<Record<string, unknown>>,
  format: QueryFormat,
  refuse: Refuse,
): string {
  const written: string[] = [];
  let count = 0;
  let length = 0;
  let longest = { name: '', pairs: 0 };

  for (const name of Object.keys(values)) {
    const encode = (part: unknown): string => encodeURIComponent(asText(part, name, refuse));
    let pairs = 0;
    for (const [key, value] of toPairs(name, values[name], format, refuse)) {
      if (++pairs > longest.pairs) longest = { name, pairs };
      if (++count > MAX_PAIRS) {
        refuse(longest.name, `makes the query longer than ${MAX_PAIRS} values. Send fewer.`);
        return '';
      }
      // A URL this long is refused anyway, and each pair may repeat a huge key.
      if (length > maxHeaderSize) continue;
      const pair = `${encode(key)}=${encode(value)}`;
      written.push(pair);
      length += pair.length;
    }
  }
  return written.join('&');
}

function toPairs(
  name: string,
  value: unknown,
  format: QueryFormat,
  refuse: Refuse,
): Iterable<Pair> {
  if (!isCompound(value)) return [[name, value]];
  const refuseSplit = (items: unknown[], separator: string): void => {
    if (!items.some((item) => String(item).includes(separator))) return;
    refuse(name, `has an element with "${separator}" in it, which the app would read as two.`);
  };

  const style = chooseQueryStyle(name, value, format);
  if (style.kind === 'json') return [[name, JSON.stringify(value)]];
  if (style.kind === 'brackets') {
    // A parser would read `[role]`, from an empty name, as `role`.
    const refuseKey = (): void => refuse(name, 'has an empty key or one with a bracket in it.');
    if (!/^[^[\].]/.test(name)) refuseKey();
    return bracketed(name, value, refuseKey);
  }
  const parts: unknown[] = Array.isArray(value) ? value : Object.entries(value).flat();
  if (style.kind === 'joined') {
    const items = parts.slice(0, maxHeaderSize).map((item) => asText(item, name, refuse));
    refuseSplit(items, style.separator);
    return items.length > 0 ? [[name, items.join(style.separator)]] : [];
  }
  // ParseArrayPipe reads each element as JSON.
  const items = parts
    .slice(0, MAX_PAIRS + 1)
    .map((item) => (isCompound(item) ? JSON.stringify(item) : item));
  const separator = format.separators?.get(name);
  if (separator && items.length === 1) refuseSplit(items, separator);
  return items.map((item) => [name, item]);
}

function* bracketed(key: string, value: unknown, refuseKey: () => void): Iterable<Pair> {
  if (value === null || value === undefined) return;
  if (!isCompound(value)) yield [key, value];
  else if (Array.isArray(value)) {
    const isPlain = !value.some(isCompound);
    for (const [index, item] of value.entries()) {
      yield* bracketed(`${key}[${isPlain ? '' : index}]`, item, refuseKey);
    }
  } else {
    for (const [step, item] of Object.entries(value)) {
      if (/[[\]]|^$/.test(step)) refuseKey();
      yield* bracketed(`${key}[${step}]`, item, refuseKey);
    }
  }
}
