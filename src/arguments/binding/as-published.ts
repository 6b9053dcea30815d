import { isRecord } from '../../common/objects.js';
import { findVariant } from '../../schema/combine-shapes.js';
import { allows, detectJsonType, type Shape } from '../../schema/shape.js';
import { childPath, shortKey } from './problem-text.js';

interface Options {
  /** How many values to convert. Beyond that, lists and objects are cut short. */
  readonly budget?: number;
  /** Read `"007"` as the number 7. That is fine for validation, but not for showing to the user. */
  readonly isLoose?: boolean;
  /** Values that are sent as JSON, and so keep their types even in a query. */
  readonly asJson?: ReadonlySet<unknown>;
}

/** Normalised arguments, converted to the names and types that the input schema publishes. */
export class PublishedForm {
  readonly value: unknown;
  /** The paths of the lists and objects that the budget cut short. */
  readonly cut = new Set<string>();
  /** For each argument path that the app knows by another name, that name. */
  readonly renamed = new Map<string, string>();
  private budget: number;

  constructor(
    values: unknown,
    root: Shape,
    private readonly options: Options = {},
  ) {
    this.budget = options.budget ?? Infinity;
    this.value = this.convert(values, root, '', false);
  }

  private convert(given: unknown, shape: Shape, path: string, inText: boolean): unknown {
    const isText = inText && !this.options.asJson?.has(given);
    const value = isText ? asDeclared(given, shape, this.options.isLoose) : given;
    // A pattern, or an object's required fields, costs as much to check as many plain values.
    this.budget -= shape.keywords?.pattern ? 10 : 1 + (shape.object?.arguments.size ?? 0);
    if (isRecord(value)) return this.convertObject(value, shape, path, isText);
    if (!Array.isArray(value)) return value;

    const items: unknown[] = [];
    while (items.length < value.length && this.budget > 0) {
      const index = items.length;
      items.push(this.convert(value[index], shape.items ?? {}, `${path}[${index}]`, isText));
    }
    if (items.length < value.length) this.cut.add(path);
    return items;
  }

  private convertObject(
    value: Record<string, unknown>,
    shape: Shape,
    path: string,
    isText: boolean,
  ): Record<string, unknown> {
    const object = findVariant(value, shape);
    const isWithinBudget = this.budget > 0;
    const entries: [string, unknown][] = [];
    for (const key of Object.keys(value)) {
      const field = object?.arguments.get(key) ?? object?.aliased.get(key);
      // Once an object is started, keep all its declared fields, even if one uses up the budget.
      if (field ? !isWithinBudget : this.budget <= 0) {
        this.cut.add(path);
        continue;
      }
      // Shorten long keys, because a validator copies a key into the path of each error below it.
      const asSent = this.options.budget ? shortKey(key) : key;
      const name = (field && object?.publishedNames.get(field)) ?? asSent;
      const at = childPath(path, name);
      const appName = field?.property ?? key;
      if (field && appName !== name) this.renamed.set(at, appName);
      const inner = field?.shape ?? object?.content.rest ?? {};
      entries.push([name, this.convert(value[key], inner, at, isText || !!field?.textual)]);
    }
    return Object.fromEntries(entries);
  }
}

/** Converts a value to its declared type if a URL would write both alike, such as "5" to 5. */
function asDeclared(value: unknown, shape: Shape, isLoose = false): unknown {
  if (typeof value === 'object' || allows(shape, detectJsonType(value))) return value;
  const text = String(value as string | number | boolean);
  if (shape.type === 'array') return [value];
  if (shape.type === 'string') return text;
  if (shape.type === 'boolean') return text === 'true' || (text === 'false' ? false : value);
  const isNumber = /^-?\d+(\.\d+)?$/.test(text) && (isLoose || String(Number(text)) === text);
  return isNumber ? Number(text) : value;
}
