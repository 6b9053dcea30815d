import type { QueryFormat, QueryStyle } from './binding.interface.js';

/** Express's extended parser turns a longer list into an object, however it is written. */
export const MAX_NESTED_ITEMS = 20;

export const isCompound = (value: unknown): value is object =>
  typeof value === 'object' && value !== null && !(value instanceof Date);

/**
 * Chooses how to write a value: by the tool's `queryStyle`, then Swagger, then the app's parser.
 */
export function chooseQueryStyle(name: string, value: unknown, format: QueryFormat): QueryStyle {
  const { style, styles, isNested, separators } = format;
  const list: unknown[] | undefined = Array.isArray(value) ? value : undefined;
  const isFlat = !isCompound(value) || !Object.values(value).some(isCompound);
  const isPlainList = !!list && isFlat;
  const separator = separators?.get(name);

  if (style === 'json') return { kind: 'json' };
  if (style === 'comma' && (isPlainList || !isCompound(value))) {
    return { kind: 'joined', separator: ',' };
  }
  const documented = style ? undefined : styles?.get(name);
  // OpenAPI does not say how these two styles write a list or an object inside the value.
  if (documented && documented.kind !== 'repeated' && (isFlat || documented.kind !== 'joined')) {
    return documented;
  }
  if (isNested && separator && isPlainList && list.length > MAX_NESTED_ITEMS) {
    return { kind: 'joined', separator };
  }
  // For a nested parser, a list of one needs brackets to stay a list.
  if (documented && isPlainList && (!isNested || list.length > 1)) return documented;
  if (style === 'brackets' || isNested) return { kind: 'brackets' };
  return { kind: list && (isPlainList || separator) ? 'repeated' : 'json' };
}

/** The value without the parts that its style cannot write, or `undefined` if nothing is left. */
export function asCarried(name: string, value: unknown, format: QueryFormat): unknown {
  if (!isCompound(value)) return value ?? undefined;
  const { kind } = chooseQueryStyle(name, value, format);
  if (kind === 'brackets') return withoutBlanks(value);
  // Joined, `['']` and `[]` are the same text.
  if (kind === 'joined' && Array.isArray(value) && value.length === 1 && value[0] === '')
    return undefined;
  return kind === 'json' || Object.keys(value).length > 0 ? value : undefined;
}

function withoutBlanks(value: unknown): unknown {
  if (!isCompound(value)) return value ?? undefined;
  const given = Object.values(value);
  const parts = given.map(withoutBlanks);
  if (parts.every((part) => part === undefined)) return undefined;
  if (parts.every((part, index) => part === given[index])) return value;
  if (Array.isArray(value)) return parts.filter((part) => part !== undefined);
  const entries = Object.keys(value).map((key, index) => [key, parts[index]]);
  return Object.fromEntries(entries.filter(([, part]) => part !== undefined));
}
