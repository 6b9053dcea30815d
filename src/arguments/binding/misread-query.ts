import { isDeeper } from '../../common/objects.js';
import type { Binding, FixedField, QueryFormat } from './binding.interface.js';
import { argumentName, type PlaceValues } from './places.js';
import { quoted } from './problem-text.js';
import { chooseQueryStyle, isCompound, MAX_NESTED_ITEMS } from './query-style.js';

/** Express's extended parser, and `qs` by default, read any deeper brackets as one literal key. */
const MAX_BRACKETS = 5;
const MAX_SENTENCES = 10;

/** A sentence for each value in the query that is sent, but that the app will read as another. */
export function findMisreadQuery({ query }: PlaceValues, binding: Binding): string[] {
  const sentences: string[] = [];
  for (const [name, value] of Object.entries(query)) {
    const clause = isCompound(value) && describeMisreading(name, value, binding.query);
    if (clause) sentences.push(`${quoted(argumentName('query', name, binding))} ${clause}`);
    if (sentences.length === MAX_SENTENCES) break;
  }
  return sentences;
}

function describeMisreading(name: string, value: object, format: QueryFormat): string | undefined {
  if (format.unparsed?.has(name))
    return "reaches the app as text, since the app's query parser reads no objects.";
  const longList = describeLongList(name, value, format);
  if (longList) return longList;
  if (!isParsedFromBrackets(name, value, format)) return undefined;
  if (isDeeper(value, MAX_BRACKETS - (name.split('[').length - 1)))
    return `nests more than ${MAX_BRACKETS} levels, and most query parsers misread the deeper ones.`;
  return holdsIndexKeys(value) ? INDEX_KEYS : undefined;
}

function describeLongList(name: string, value: unknown, format: QueryFormat): string | undefined {
  const { longestList } = format;
  const { kind } = chooseQueryStyle(name, value, format);
  if (!longestList || kind === 'json' || kind === 'joined') return undefined;
  const findExceededLimit = (part: unknown): number | undefined => {
    if (!isCompound(part)) return undefined;
    const inner = Object.values(part).filter(isCompound);
    const limit = inner.length > 0 ? longestList.indexed : longestList.plain;
    if (Array.isArray(part) && part.length > limit) return limit;
    return inner.map(findExceededLimit).find(Boolean);
  };
  const limit = findExceededLimit(value);
  if (limit === undefined) return undefined;
  return `holds a list so long that the app's query parser makes an object of it: send at most ${limit} elements.`;
}

/** Why a fixed value would not arrive, if it holds a list that is too long for the query. */
export function describeLongFixedList(
  { option, targets }: FixedField,
  value: unknown,
  format: QueryFormat,
): string | undefined {
  for (const { place, path } of targets) {
    if (place !== 'query') continue;
    const whole = path.slice(1).reduceRight((inner, { name }) => ({ [name]: inner }), value);
    const clause = describeLongList(path[0]!.name, whole, format);
    if (clause) return `The \`fixed\` value of "${option}" ${clause}`;
  }
  return undefined;
}

/** A hint on why the app may not see a list as one. Without it, "must be an array" makes no sense. */
export function hintOnList(name: string, value: unknown, format: QueryFormat): string | undefined {
  const isListOfOne = Array.isArray(value) && value.length === 1 && !format.separators?.has(name);
  return isListOfOne && chooseQueryStyle(name, value, format).kind === 'repeated'
    ? 'reaches the app as a plain value. If the app asks for an array there, send the element twice.'
    : describeLongList(name, value, format);
}

const isParsedFromBrackets = (name: string, value: object, format: QueryFormat): boolean =>
  !!format.isNested && chooseQueryStyle(name, value, format).kind === 'brackets';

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
