import { inOrder } from './take-snapshot.js';

const MAX_SHOWN = 60;

export const isSame = (a: unknown, b: unknown): boolean =>
  JSON.stringify(inOrder(a)) === JSON.stringify(inOrder(b));

/** The items of `a` that `b` lacks. Repeats count: two mixins of one guard have one name. */
export function without<T>(a: readonly T[], b: readonly T[]): T[] {
  const left = [...b];
  return a.filter((item) => {
    const index = left.findIndex((other) => isSame(item, other));
    return index < 0 || left.splice(index, 1).length === 0;
  });
}

/** Each key of either object, with its value in both. */
export function pairByKey<T>(
  before: Readonly<Record<string, T>>,
  after: Readonly<Record<string, T>>,
): [key: string, before: T | undefined, after: T | undefined][] {
  const [was, is] = [new Map(Object.entries(before)), new Map(Object.entries(after))];
  const keys = [...new Set([...was.keys(), ...is.keys()])].sort();
  return keys.map((key) => [key, was.get(key), is.get(key)]);
}

export function describeChange(what: string, before: unknown, after: unknown): string {
  const [was, is] = [before, after].map((value) => JSON.stringify(value ?? undefined) ?? 'none');
  const isShort = was!.length <= MAX_SHOWN && is!.length <= MAX_SHOWN;
  return isShort ? `${what} changed from ${was} to ${is}` : `${what} changed`;
}
