import { ANY_KEY, parsePath } from '../../common/dotted-path.js';
import { foldAccents } from '../../common/fold-accents.js';
import { isCompound } from './query-style.js';

/**
 * What is left of an `omit` or `fixed` path, at some point inside the arguments. Apps rename keys
 * and parse them in many ways, so paths are compared in one folded form.
 */
export interface ReservedPath {
  /** Folded steps, joined by dots. A leading dot says that at least one step has been passed. */
  readonly rest: string;
  /** For a `fixed` path, the exact keys of the objects that its value is put in. */
  readonly holders?: ReadonlySet<string> | undefined;
  /** The part of the request that it is a path in. Its name is refused in the others too. */
  readonly place?: string;
  /** It has passed a key of a map, whose values share one shape that still declares the field. */
  readonly isInMap?: boolean;
}

/** Parsers differ on any other key: to `qs`, `[a]x[b]` is `a[b]`. */
const isWellBracketed = (key: string): boolean => !/^[^[]*\]|\][^[]|\[[^[\]]*(\[|$)/.test(key);
/** No real key has as many on the way to a reserved field. */
const MAX_STEPS = 100;

/** A query parser reads `a[b]`, `[a][b]` and perhaps `a.b` as the same two steps. */
export const stepsOf = (key: string): string[] => parsePath(key).filter((one) => one !== ANY_KEY);

/** One form for `customerId`, `customer_id` and `Customer-ID`. */
function fold(step: string): string {
  const letters = foldAccents(step).replace(/[^\p{L}\p{N}]/gu, '');
  return letters.toUpperCase().toLowerCase() || step;
}

export function reservedPath(keys: readonly string[], holders?: ReadonlySet<string>): ReservedPath {
  return { rest: keys.flatMap(stepsOf).map(fold).join('.'), holders };
}

/** Whether the value at this point must have room for a `fixed` one. */
export const awaitsFixed = (paths: readonly ReservedPath[]): boolean =>
  paths.some(({ rest, holders }) => holders && rest.startsWith('.'));

/** The path as one that is only kept from the agent. */
export const withoutHolders = (path: ReservedPath): ReservedPath => ({
  ...path,
  holders: undefined,
});

/**
 * Follows the paths through a key. It gives those that go on inside the key's value, or `undefined`
 * where the key is not the agent's to send. A field that the app declares is never mistaken for another.
 */
export function pathsInsideMember(
  key: string,
  value: unknown,
  paths: readonly ReservedPath[],
  isDeclared: boolean,
): readonly ReservedPath[] | undefined {
  // These operators of MongoDB name fields by their values, as in `{ $rename: { nick: 'role' } }`.
  const named =
    key === '$rename' || key === '$unset' ? Object.values(isCompound(value) ? value : [value]) : [];
  const namesReserved = named.some(
    (one) => typeof one === 'string' && !pathsInside(one, paths, false),
  );
  return namesReserved ? undefined : pathsInside(key, paths, isDeclared);
}

function pathsInside(
  key: string,
  paths: readonly ReservedPath[],
  isDeclared: boolean,
): readonly ReservedPath[] | undefined {
  let live = paths;
  let count = 0;
  let isOdd: boolean | undefined;
  // `{ $set: { role } }` and `$or: [{ role }]` name the fields of the object that holds the operator.
  let isOperator = false;
  for (const step of parsePath(key, MAX_STEPS + 1)) {
    if (++count > MAX_STEPS) return undefined;
    const followsOperator: boolean = isOperator;
    const mayBeSkipped = count > 1 && (isOdd ??= !isWellBracketed(key));
    const folded = fold(step);
    isOperator = !isDeclared && (step.startsWith('$') || (followsOperator && /^\d+$/.test(step)));
    const isIndex = /^\d+$/.test(step);
    const isPunctuation = !/[\p{L}\p{N}]/u.test(folded);
    const next = new Map<string, ReservedPath>();
    for (const path of live) {
      const rest = after(folded, path.rest);
      if (rest === '' && (!isDeclared || path.isInMap)) return undefined;
      if (rest)
        next.set(rest + !path.holders, { ...path, rest, isInMap: path.isInMap || !isDeclared });
      // Paths pass through lists, which a query writes as `lines[0][price]`.
      const isPassed =
        mayBeSkipped || isPunctuation || isOperator || (isIndex && path.rest.startsWith('.'));
      if (isPassed) next.set(path.rest + !path.holders, path);
    }
    live = [...next.values()];
    if (live.length === 0) return live;
  }
  if (isOperator && !awaitsFixed(live)) return live.map(withoutHolders);
  const inside = live.filter(({ rest }) => rest.startsWith('.'));
  // Once the app has renamed it, another spelling could replace the object with the fixed value.
  const isRival = !isDeclared && inside.some(({ holders }) => holders && !holders.has(key));
  return isRival ? undefined : inside;
}

/** What is left of a path that starts with this step. `filter_tenant` is one step that takes two. */
function after(step: string, path: string): string | undefined {
  let at = 0;
  for (let index = 0; index < step.length; index++) {
    if (path[at] === '.') at++;
    if (path[at++] !== step[index]) return undefined;
  }
  return path.slice(at);
}
