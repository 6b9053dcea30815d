// Some JavaScript gives a wrong answer without any error. This patches the engine's built-ins to throw instead.

type Method = (this: unknown, ...args: unknown[]) => unknown;

const AsyncFunction = (async () => {}).constructor;
/** These treat a promise from their callback as `true`. */
const TAKE_PREDICATES = [
  'filter',
  'some',
  'every',
  'find',
  'findIndex',
  'findLast',
  'findLastIndex',
];
/** These do not await their callback. */
const IGNORE_PROMISES = ['forEach', 'flatMap', 'sort', 'toSorted'];
/** QuickJS has no locales, and ignores the arguments that name one. */
const NEED_LOCALES = ['toLocaleString', 'toLocaleDateString', 'toLocaleTimeString'];

function patch(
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
    patch(
      prototype,
      IGNORE_PROMISES,
      (original, name) =>
        function (...args) {
          return args[0] instanceof AsyncFunction ? refuse(name) : original.apply(this, args);
        },
    );
  }
  patch(
    Array.prototype,
    TAKE_PREDICATES,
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
  patch(
    Array.prototype,
    ['reduce'],
    (original) =>
      function (...args) {
        const total = original.apply(this, args);
        const isJoined = args[1] === 0 && typeof total === 'string' && /^\d[\d.-]+$/.test(total);
        // A callback with no `+` may just pick one of the strings, such as the largest.
        if (isJoined && String(args[0]).includes('+'))
          throw new TypeError('reduce() joined strings where it should add them. Use sum().');
        return total;
      },
  );
}

/** With no function, `sort()` puts 10 before 9. With one that gives NaN or a boolean, it sorts at random. */
function refuseWrongSorting(): void {
  const isNumber = (value: unknown): boolean =>
    typeof value === 'number' || typeof value === 'bigint';
  patch(
    Array.prototype,
    ['sort', 'toSorted'],
    (original, name) =>
      function (compare) {
        if (typeof compare === 'function')
          return original.call(this, (a: unknown, b: unknown) => {
            const order: unknown = compare(a, b);
            if (typeof order === 'number' && !Number.isNaN(order)) return order;
            if (typeof order === 'bigint') return Number(order);
            throw new TypeError(
              `The function given to ${name}() returned ${String(order)}, and must return a number. Check its keys, and compare texts and dates with localeCompare().`,
            );
          });
        const sorted = original.call(this, compare) as number[];
        const isMisplaced = (value: number, at: number): boolean => value < sorted[at - 1]!;
        if (sorted.every(isNumber) && sorted.some(isMisplaced))
          throw new TypeError(`${name}() orders numbers as text. Use ${name}((a, b) => a - b).`);
        return sorted;
      },
  );
}

/** If an `await` is missing, `rows.length` is just `undefined`. The Proxy sees only keys that promises lack. */
function refuseKeysOfPromises(): void {
  const trap = new Proxy({} as Record<string | symbol, unknown>, {
    get(target, key) {
      if (typeof key === 'symbol' || key in target || key === 'toJSON') return target[key];
      throw new TypeError(`The script read "${key}" of a promise. Write (await ...).${key}.`);
    },
  });
  Object.setPrototypeOf(Promise.prototype, trap);
}

/** Every comparison with an invalid date is false. This cannot throw, since `isNaN(date)` is how scripts test for one. */
function watchInvalidDates(onInvalidDate: () => void): void {
  const getters = Object.getOwnPropertyNames(Date.prototype).filter((name) =>
    name.startsWith('get'),
  );
  patch(
    Date.prototype,
    ['valueOf', ...getters],
    (original) =>
      function () {
        const value = original.call(this);
        if (Number.isNaN(value)) onInvalidDate();
        return value;
      },
  );
}

/** `isBefore` orders two texts as the server's own `Intl` does. */
export function guardBuiltIns(
  isBefore: (a: string, b: string) => boolean,
  onInvalidDate: () => void,
): void {
  watchInvalidDates(onInvalidDate);
  refuseAddingStrings();
  refuseWrongSorting();
  // The last patch runs first, and this one must see the script's own callback.
  refuseAsyncCallbacks();
  refuseKeysOfPromises();
  for (const { prototype } of [Number, BigInt, Date, Array]) {
    patch(prototype, NEED_LOCALES, (_original, name) => () => {
      throw new TypeError(`${name}() is not available. Use toFixed() or toISOString().`);
    });
  }
  patch(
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
