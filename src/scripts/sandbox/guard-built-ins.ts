// Some JavaScript gives a wrong answer without any error. Inside the script's own engine, it throws instead.

type Method = (this: unknown, ...args: unknown[]) => unknown;

const AsyncFunction = (async () => {}).constructor;
/** These take any promise from their callback for `true`. */
const TAKE_TESTS = ['filter', 'some', 'every', 'find', 'findIndex', 'findLast', 'findLastIndex'];
/** These do not wait for what their callback promises. */
const IGNORE_PROMISES = ['forEach', 'flatMap', 'sort', 'toSorted'];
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

function refuseAsyncCallbacks(): void {
  const refuse = (name: string): never => {
    throw new TypeError(
      `${name}() does not wait for an async function. Use for...of with await, or Promise.all(list.map(...)).`,
    );
  };
  for (const { prototype } of [Array, Map, Set]) {
    replace(
      prototype,
      IGNORE_PROMISES,
      (original, name) =>
        function (...args) {
          return args[0] instanceof AsyncFunction ? refuse(name) : original.apply(this, args);
        },
    );
  }
  replace(
    Array.prototype,
    TAKE_TESTS,
    (original, name) =>
      function (test, self) {
        if (typeof test !== 'function') return original.call(this, test);
        return original.call(this, (element: unknown, index: number, list: unknown) => {
          const verdict: unknown = test.call(self, element, index, list);
          return verdict instanceof Promise ? refuse(name) : verdict;
        });
      },
  );
}

/** Databases give decimals as strings, and `0 + "12" + "5"` is "0125". */
function refuseAddingStrings(): void {
  replace(
    Array.prototype,
    ['reduce'],
    (original) =>
      function (...args) {
        const total = original.apply(this, args);
        const isJoined = args[1] === 0 && typeof total === 'string' && /^\d[\d.-]+$/.test(total);
        // With no `+` in it, the callback may well pick the largest of the strings.
        if (isJoined && String(args[0]).includes('+'))
          throw new TypeError('reduce() joined strings where it should add them. Use sum().');
        return total;
      },
  );
}

/** With no function, `sort()` puts 10 before 9. */
function refuseSortingNumbersAsText(): void {
  const isNumber = (value: unknown): boolean =>
    typeof value === 'number' || typeof value === 'bigint';
  replace(
    Array.prototype,
    ['sort', 'toSorted'],
    (original, name) =>
      function (compare) {
        const sorted = original.call(this, compare) as number[];
        const isMisplaced = (value: number, at: number): boolean => value < sorted[at - 1]!;
        if (compare === undefined && sorted.every(isNumber) && sorted.some(isMisplaced))
          throw new TypeError(`${name}() orders numbers as text. Use ${name}((a, b) => a - b).`);
        return sorted;
      },
  );
}

/** Where an `await` is missing, `rows.length` is just `undefined`. Only a key that no promise has gets to this prototype. */
function refuseKeysOfPromises(): void {
  const trap = new Proxy({} as Record<string | symbol, unknown>, {
    get(target, key) {
      if (typeof key === 'symbol' || key in target || key === 'toJSON') return target[key];
      throw new TypeError(`The script read "${key}" of a promise. Write (await ...).${key}.`);
    },
  });
  Object.setPrototypeOf(Promise.prototype, trap);
}

/** `isBefore` orders two texts as the server's own `Intl` does. */
export function guardBuiltIns(isBefore: (a: string, b: string) => boolean): void {
  refuseAsyncCallbacks();
  refuseAddingStrings();
  refuseSortingNumbersAsText();
  refuseKeysOfPromises();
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
