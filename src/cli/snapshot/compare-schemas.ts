import { isRecord } from '../../common/objects.js';
import { describeChange, isSame, pairByKey, without } from './differences.js';
import type { Finding } from './snapshot.interface.js';

type Schema = Readonly<Record<string, unknown>>;
/** A change breaks callers if arguments allow less than before, or if results allow more. */
type Side = 'argument' | 'result';
/** Whether a keyword with the value `a` admits everything that it does with `b`. */
type Covers = (a: unknown, b: unknown) => boolean;

const toList = (value: unknown): unknown[] => [value ?? []].flat();
const toRecord = (value: unknown): Schema => (isRecord(value) ? value : {});

const atMost: Covers = (a, b) => Number(a) <= Number(b);
const atLeast: Covers = (a, b) => Number(a) >= Number(b);
const includesAll: Covers = (a, b) => without(toList(b), toList(a)).length === 0;

const COVERS = new Map<string, Covers>([
  ...['minimum', 'exclusiveMinimum', 'minLength', 'minItems', 'minProperties'].map(
    (keyword) => [keyword, atMost] as const,
  ),
  ...['maximum', 'exclusiveMaximum', 'maxLength', 'maxItems', 'maxProperties'].map(
    (keyword) => [keyword, atLeast] as const,
  ),
  ['type', (a, b) => includesAll([...toList(a), toList(a).includes('number') && 'integer'], b)],
  ['enum', includesAll],
  ['anyOf', includesAll],
  ['multipleOf', (a, b) => Number(b) % Number(a) === 0],
  ['uniqueItems', (a) => a === false],
  ['additionalProperties', (a, b) => a === true || b === false],
]);
const ANNOTATIONS = /^(?:title|description|default|examples|deprecated|\$comment|x-.*)$/;

/** An absent keyword allows everything. A change that we cannot judge counts as breaking. */
const covers = (keyword: string, a: unknown, b: unknown): boolean =>
  a === undefined ||
  (keyword === 'additionalProperties' && a === true) ||
  (b !== undefined && (COVERS.get(keyword)?.(a, b) ?? false));

function compareProperties(before: Schema, after: Schema, side: Side, path: string): Finding[] {
  const withRequired = ({ properties, required }: Schema): Schema => ({
    ...Object.fromEntries(toList(required).map((name) => [name, {}])),
    ...toRecord(properties),
  });
  return pairByKey(withRequired(before), withRequired(after)).flatMap(
    ([name, was, is]): Finding[] => {
      const at = path ? `${path}.${name}` : name;
      const what = `${side} "${at}"`;
      const [wasRequired, isRequired] = [before, after].map((one) =>
        toList(one.required).includes(name),
      );
      const breaksCallers = isRequired === (side === 'argument');
      if (is === undefined) return [['breaks', `${what} was removed`]];
      if (was === undefined) {
        const effect = breaksCallers && isRequired ? 'breaks' : 'other';
        return [[effect, `new ${isRequired ? 'required' : 'optional'} ${what}`]];
      }
      const inside = compareSchemas(was, is, side, at);
      if (wasRequired === isRequired) return inside;
      const state = isRequired ? 'now required' : 'no longer required';
      return [[breaksCallers ? 'breaks' : 'other', `${what} is ${state}`], ...inside];
    },
  );
}

/** How two JSON Schemas differ, and whether each difference fails a caller that worked. */
export function compareSchemas(before: unknown, after: unknown, side: Side, path = ''): Finding[] {
  if (isSame(before, after)) return [];
  const what = path ? `${side} "${path}"` : `${side}s`;
  if (!isRecord(before) || !isRecord(after)) {
    const breaksCallers = (side === 'argument' ? after : before) !== undefined;
    return [[breaksCallers ? 'breaks' : 'other', describeChange(`${what}: schema`, before, after)]];
  }

  const keywordFindings = pairByKey(before, after).flatMap(([keyword, was, is]): Finding[] => {
    if (keyword === 'properties' || keyword === 'required' || isSame(was, is)) return [];
    if (
      (keyword === 'items' || keyword === 'additionalProperties') &&
      isRecord(was) &&
      isRecord(is)
    ) {
      return compareSchemas(was, is, side, `${path}[]`);
    }
    if (
      keyword === 'anyOf' &&
      Array.isArray(was) &&
      Array.isArray(is) &&
      was.length === is.length
    ) {
      const [gone, added] = [without(was, is), without(is, was)];
      return gone.flatMap((variant, index) => compareSchemas(variant, added[index], side, path));
    }
    const isSafe =
      ANNOTATIONS.test(keyword) ||
      (side === 'argument' ? covers(keyword, is, was) : covers(keyword, was, is));
    return [[isSafe ? 'other' : 'breaks', describeChange(`${what}: ${keyword}`, was, is)]];
  });
  return [...compareProperties(before, after, side, path), ...keywordFindings];
}
