import { isRecord } from '../../common/objects.js';
import type { Field } from '../../schema/shape.js';
import type { AlwaysTrue, Binding } from './binding.interface.js';
import { argumentName, type PlaceValues } from './places.js';
import { quoted } from './problem-text.js';
import { isCompound, chooseQueryStyle } from './query-style.js';

const MEANS_FALSE = /^\s*(?:false|no|off|0)\s*$/i;

/** A sentence for each `false` in this call that the app's validation will turn into `true`. */
export function findFalseReadAsTrue(placed: PlaceValues, binding: Binding): string[] {
  return (binding.alwaysTrue ?? [])
    .filter((flag) => holdsFalseText(placed[flag.place], flag.path, isText(flag, placed, binding)))
    .map(({ place, path: [first, ...below] }) => {
      const names = [argumentName(place, first!.name, binding), ...below.map(({ name }) => name)];
      return `The app reads ${quoted(names.join('.'))} as true, though it is sent as false.`;
    });
}

function isText({ place, path }: AlwaysTrue, placed: PlaceValues, binding: Binding): boolean {
  if (place === 'body') return !!binding.isForm?.(placed.body);
  if (place !== 'query') return true;
  const { name } = path[0]!;
  const value = placed.query[name];
  return !isCompound(value) || chooseQueryStyle(name, value, binding.query).kind !== 'json';
}

function holdsFalseText(value: unknown, path: readonly Field[], inText: boolean, at = 0): boolean {
  if (Array.isArray(value)) return value.some((item) => holdsFalseText(item, path, inText, at));
  const field = path[at];
  if (!field)
    return typeof value === 'string'
      ? MEANS_FALSE.test(value)
      : inText && (value === false || value === 0);
  return isRecord(value) && holdsFalseText(value[field.name], path, inText, at + 1);
}
