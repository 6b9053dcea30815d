// Some JavaScript gives a wrong answer without any error. Inside the script's own engine, it throws instead.

type Method = (this: unknown, ...args: unknown[]) => unknown;

const AsyncFunction = (async () => {}).constructor;
/** These do not wait for what their callback promises. */
const IGNORE_PROMISES = [
  'forEach',
  'filter',
  'some',
  'every',
  'find',
  'findIndex',
  'findLast',
  'findLastIndex',
  'flatMap',
  'sort',
  'toSorted',
];
/** QuickJS has no locales, and ignores the arguments that name one. */
const NEED_LOCALES = ['toLocaleString', 'toLocaleDateString', 'toLocaleTimeString'];

function replace(
  prototype: object,
  names: readonly string[],
  wrap: (original: Method, name: string) => Method,
): void {
  const methods = prototype as Record<string, Method>;
  for (const name of names)
    if (Object.hasOwn(methods, name)) methods[name] = wrap(methods[name]!, name);
}

/** `isBefore` orders two texts as the server's own `Intl` does. */
export function guardBuiltIns(isBefore: (a: string, b: string) => boolean): void {
  for (const { prototype } of [Array, Map, Set]) {
    replace(
      prototype,
      IGNORE_PROMISES,
      (original, name) =>
        function (...args) {
          if (args[0] instanceof AsyncFunction)
            throw new TypeError(
              `${name}() does not wait for an async function. Use for...of with await, or Promise.all(list.map(...)).`,
            );
          return original.apply(this, args);
        },
    );
  }
  for (const { prototype } of [Number, BigInt, Date, Array]) {
    replace(prototype, NEED_LOCALES, (_original, name) => () => {
      throw new TypeError(`${name}() is not available. Use toFixed() or toISOString().`);
    });
  }
  replace(
    String.prototype,
    ['localeCompare'],
    () =>
      function (other, ...options) {
        if (options.some((option) => option !== undefined))
          throw new TypeError(
            'localeCompare() takes no locale or options here. Leave them out, or compare with < and >.',
          );
        const [a, b] = [String(this), String(other)];
        return isBefore(a, b) ? -1 : Number(isBefore(b, a));
      },
  );
}
