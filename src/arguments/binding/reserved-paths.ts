import { ANY_KEY, parsePath } from '../../common/dotted-path.js';
import { foldAccents } from '../../common/fold-accents.js';
import { isCompound } from './query-style.js';

/**
 * The part of an `omit` or `fixed` path that remains at some point inside the arguments. Apps
 * rename and parse keys in many ways, so paths are compared in a folded form: see `fold`.
 */
export interface ReservedPath {
  /**
   * The folded steps, joined by dots. A leading dot means that at least one step has been matched.
   */
  readonly rest: string;
  /** For a `fixed` path, the exact keys of the objects that its value is put in. */
  readonly holders?: ReadonlySet<string> | undefined;
  /** The part of the request that the path belongs to. Its name is refused in the others too. */
  readonly place?: string;
  /**
   * Whether the walk has passed a map's key. A map's shared value shape still declares the field.
   */
  readonly isInMap?: boolean;
}

/**
 * Whether brackets are balanced and adjacent. Parsers disagree otherwise: `qs` reads `[a]x[b]` as
 * `a[b]`.
 */
const isWellBracketed = (key: string): boolean => !/^[^[]*\]|\][^[]|\[[^[\]]*(\[|$)/.test(key);
/** A key with more steps than this is refused. */
const MAX_STEPS = 100;

/** A query parser reads `a[b]`, `[a][b]` and perhaps `a.b` as the same two steps. */
export const splitSteps = (key: string): string[] =>
  parsePath(key).filter((one) => one !== ANY_KEY);

/** One form for `customerId`, `customer_id` and `Customer-ID`. */
function fold(step: string): string {
  const letters = foldAccents(step).replace(/[^\p{L}\p{N}]/gu, '');
  return letters.toUpperCase().toLowerCase() || step;
}

export function reservedPath(keys: readonly string[], holders?: ReadonlySet<string>): ReservedPath {
  return { rest: keys.flatMap(splitSteps).map(fold).join('.'), holders };
}

/** Whether a `fixed` value must be set somewhere inside the value at this point. */
export const awaitsFixed = (paths: readonly ReservedPath[]): boolean =>
  paths.some(({ rest, holders }) => holders && rest.startsWith('.'));

/** The same path as if it were in `omit`: it is refused, but nothing is filled in. */
export const withoutHolders = (path: ReservedPath): ReservedPath => ({
  ...path,
  holders: undefined,
});

/**
 * Advances the reserved paths through one key. Returns those that continue inside its value, or
 * `undefined` if the agent may not send the key. A declared field is never taken for a reserved
 * one.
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
  // Refuse another spelling of an object that holds a fixed value: the app could let it replace
  // ours.
  const isRival = !isDeclared && inside.some(({ holders }) => holders && !holders.has(key));
  return isRival ? undefined : inside;
}

/** Removes a step from the start of a path. One step may match two, as `filter_tenant` does. */
function after(step: string, path: string): string | undefined {
  let at = 0;
  for (let index = 0; index < step.length; index++) {
    if (path[at] === '.') at++;
    if (path[at++] !== step[index]) return undefined;
  }
  return path.slice(at);
}
