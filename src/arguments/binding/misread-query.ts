import type { Binding, QueryFormat } from './binding.interface.js';
import { argumentName, findField, type PlaceValues } from './places.js';
import { quoted } from './problem-text.js';
import { isReadAsPlain } from './query-lists.js';
import { chooseQueryStyle, isCompound, MAX_NESTED_ITEMS } from './query-style.js';

/** Express's extended parser, and `qs` by default, read any deeper brackets as one literal key. */
const MAX_BRACKETS = 5;
const MAX_SENTENCES = 10;

/** A sentence for each value in the query that is sent, but that the app will read as another. */
export function findMisreadQuery({ query }: PlaceValues, binding: Binding): string[] {
  const sentences: string[] = [];
  for (const [name, value] of Object.entries(query)) {
    const clause = isCompound(value) && describeMisreading(name, value, binding);
    if (clause) sentences.push(`${quoted(argumentName('query', name, binding))} ${clause}`);
    if (sentences.length === MAX_SENTENCES) break;
  }
  return sentences;
}

function describeMisreading(name: string, value: object, binding: Binding): string | undefined {
  const format = binding.query;
  if (format.unparsed?.has(name))
    return "reaches the app as text, since the app's query parser reads no objects.";
  if (isReadAsPlain(name, value, format)) {
    const { type, types } = findField('query', name, binding)?.shape ?? {};
    return (type ?? types)
      ? undefined
      : 'is a list of one, which reaches the app as a plain value. If the app takes a list there, send the element twice. Otherwise send a plain value.';
  }
  if (!isParsedFromBrackets(name, value, format)) return undefined;
  if (nestsDeeper(value, MAX_BRACKETS - (name.split('[').length - 1)))
    return `nests more than ${MAX_BRACKETS} levels, and most query parsers misread the deeper ones.`;
  return holdsIndexKeys(value) ? INDEX_KEYS : undefined;
}

const isParsedFromBrackets = (name: string, value: object, format: QueryFormat): boolean =>
  !!format.isNested && chooseQueryStyle(name, value, format).kind === 'brackets';

const nestsDeeper = (value: unknown, room: number): boolean =>
  isCompound(value) &&
  (room <= 0 || Object.values(value).some((one) => nestsDeeper(one, room - 1)));

const holdsIndexKeys = (value: unknown): boolean =>
  isCompound(value) &&
  (hasOnlyIndexKeys(value, MAX_NESTED_ITEMS) || Object.values(value).some(holdsIndexKeys));

export const INDEX_KEYS =
  'holds an object whose keys are all numbers, which the app reads as a list without those keys.';

/** Whether a parser takes an object in brackets for a list, as it does `qty[12]=3` for `[3]`. */
export function hasOnlyIndexKeys(value: object, maxIndex = Infinity): boolean {
  const keys = Array.isArray(value) ? [] : Object.keys(value);
  return keys.length > 0 && keys.every((key) => /^(0|[1-9]\d*)$/.test(key) && +key <= maxIndex);
}
