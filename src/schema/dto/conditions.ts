/** The function in `@ValidateIf()`, which says whether a property is validated. */
export type Condition = (object: object, value: unknown) => unknown;

/** When the rules behind a property's `@ValidateIf()` conditions run. */
export interface Applicability {
  readonly applies: 'always' | 'never' | 'sometimes';
  /** The other properties that the conditions read. */
  readonly dependsOn: readonly string[];
}

/**
 * Works out whether a property's rules run when it is missing or null, by calling its conditions.
 * Apps build their own `IsOptional` and `IsNullable` on `@ValidateIf()`, and only a call can tell
 * those from a condition on other fields.
 */
export function evaluateConditions(
  conditions: readonly Condition[],
  property: string,
  value: null | undefined,
): Applicability {
  if (conditions.length === 0) return { applies: 'always', dependsOn: [] };
  const verdicts = conditions.map((condition) => judge(condition, property, value));
  const has = (applies: Applicability['applies']): boolean =>
    verdicts.some((one) => one.applies === applies);
  return {
    applies: has('never') ? 'never' : has('sometimes') ? 'sometimes' : 'always',
    dependsOn: [...new Set(verdicts.flatMap((one) => one.dependsOn))],
  };
}

function judge(condition: Condition, property: string, value: null | undefined): Applicability {
  const alone = call(condition, property, value, undefined);
  if (alone.reads.size === 0 && alone.result === false) return { applies: 'never', dependsOn: [] };
  // Call it again with the other fields set, because `a && b` reads `b` only when `a` is there.
  const reads = [...alone.reads, ...call(condition, property, value, {}).reads];
  // If it answers the same for a missing value and for null, it may depend on the environment.
  const other = call(condition, property, value === null ? undefined : null, undefined);
  const isOfValue = reads.length === 0 && alone.result === true && other.result === false;
  return {
    applies: isOfValue ? 'always' : 'sometimes',
    dependsOn: reads.filter((key) => key !== EVERY_KEY),
  };
}

const EVERY_KEY = '*';

/**
 * Calls a condition on a proxy that records reads, and in which every other property is `others`.
 */
function call(
  condition: Condition,
  property: string,
  value: null | undefined,
  others: unknown,
): { result?: boolean; reads: Set<string> } {
  const reads = new Set<string>();
  const own: Record<string | symbol, unknown> = value === undefined ? {} : { [property]: value };
  const isOther = (key: string | symbol): boolean => {
    if (typeof key !== 'string' || key === property || key in Object.prototype) return false;
    reads.add(key);
    return true;
  };
  const object = new Proxy(own, {
    get: (_, key) => (isOther(key) ? others : own[key]),
    has: (_, key) => !isOther(key) && key in own,
    getOwnPropertyDescriptor: (_, key) =>
      isOther(key) ? undefined : Object.getOwnPropertyDescriptor(own, key),
    ownKeys() {
      reads.add(EVERY_KEY);
      return Object.keys(own);
    },
  });
  try {
    const result = condition(object, value);
    // class-validator takes a promise as true, and its rejection must not end the process.
    if (result instanceof Promise) result.catch(() => {});
    return { result: Boolean(result), reads };
  } catch {
    return { reads };
  }
}
