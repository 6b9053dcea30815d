// JSON that keeps every digit. QuickJS has `JSON.rawJSON`, and gives a reviver each value's source.

type Reviver = (key: string, value: unknown, context?: { source?: string }) => unknown;

const { parse, stringify, rawJSON } = JSON as JSON & { rawJSON(this: void, text: string): unknown };

const keepLongIntegers: Reviver = (_key, value, { source = '' } = {}) =>
  typeof value === 'number' && !Number.isSafeInteger(value) && /^-?\d+$/.test(source)
    ? BigInt(source)
    : value;

/** A reviver is slow, so it is used only where the worker has seen a long number. */
export const parseResult = (json: string, hasLongNumber: boolean): unknown =>
  parse(json, hasLongNumber ? keepLongIntegers : undefined);

/** Throws for a value that `JSON.stringify` would silently drop or change. */
export const stringifyValue = (root: unknown, use: 'argument' | 'result'): string =>
  stringify(root, function (this: Record<string, unknown>, key, value: unknown) {
    const refuse = (problem: string): never => {
      throw new TypeError(`The ${use}${key && ` "${key}"`} ${problem}`);
    };
    // A date's `toJSON` has run by now, and gives `null` for an invalid one.
    if (value === null && this[key] instanceof Date)
      refuse('is an invalid date. Write dates as 2025-01-31T09:00:00Z.');
    switch (typeof value) {
      case 'bigint':
        return rawJSON(String(value));
      case 'number':
        if (!Number.isFinite(value))
          refuse(`is ${value}. Check the keys and the values that it comes from.`);
        if (Math.abs(value) > Number.MAX_SAFE_INTEGER)
          refuse('is too large to be exact. Use a BigInt or a string.');
        return value;
      case 'undefined':
        // Dropping an undefined argument would remove a filter, and so match every row.
        return use === 'result'
          ? null
          : refuse('is undefined. Check the key that it comes from, or leave it out.');
      case 'function':
      case 'symbol':
        return refuse(`is a ${typeof value}, which is no data.`);
    }
    if (value instanceof Promise)
      refuse('is a promise. Await it, or a list of them with Promise.all().');
    if (value instanceof Error) return String(value);
    if (value instanceof Map) {
      const hasPlainKeys = [...value.keys()].every(
        (one) => typeof one !== 'object' || one === null,
      );
      return hasPlainKeys ? Object.fromEntries(value) : [...value];
    }
    const isOtherCollection =
      typeof value === 'object' && value && !Array.isArray(value) && Symbol.iterator in value;
    return isOtherCollection ? [...(value as Iterable<unknown>)] : value;
  });
