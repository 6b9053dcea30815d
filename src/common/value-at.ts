import { isRecord } from './objects.js';

type Fields = Readonly<Record<string, unknown>>;

/** The value that these keys lead to through nested objects. */
export const getValueAt = (root: unknown, keys: readonly string[]): unknown =>
  keys.reduce(
    (value, key) => (isRecord(value) && Object.hasOwn(value, key) ? value[key] : undefined),
    root,
  );

/** A copy with another value at these keys. `undefined` removes the value. */
export function withValueAt(root: Fields, keys: readonly string[], value: unknown): Fields {
  const [key, ...inner] = keys as [string, ...string[]];
  if (value === undefined && getValueAt(root, keys) === undefined) return root;
  const { [key]: old, ...others } = root;
  const replacement =
    inner.length > 0 ? withValueAt(isRecord(old) ? old : {}, inner, value) : value;
  return replacement === undefined ? others : { ...root, [key]: replacement };
}
