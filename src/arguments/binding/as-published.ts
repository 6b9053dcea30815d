import { isRecord } from '../../common/objects.js';
import { variantOf } from '../../schema/combine-shapes.js';
import { allows, typeOfValue, type Shape } from '../../schema/shape.js';
import { childPath, shortKey } from './problem-text.js';

interface Options {
  /** How many values to take. Past it, lists and objects are cut short. */
  readonly budget?: number;
  /** `"007"` counts as the number 7, which is fine for a check and not for showing. */
  readonly isLoose?: boolean;
  /** Values that travel as JSON, and so keep their types even in a query. */
  readonly asJson?: ReadonlySet<unknown>;
}

/** What the reader gave, as the input schema describes it: in the agent's names and the declared types. */
export class PublishedForm {
  readonly value: unknown;
  /** The paths of the lists and objects that the budget cut short. */
  readonly cut = new Set<string>();
  /** The arguments that the app knows by another name. */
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
    // Checking a pattern, or which fields an object lacks, is the work of many plain values.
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
    const object = variantOf(value, shape);
    const isWithinBudget = this.budget > 0;
    const entries: [string, unknown][] = [];
    for (const key of Object.keys(value)) {
      const field = object?.arguments.get(key) ?? object?.aliased.get(key);
      // An object that was begun keeps its declared fields, however long one of them is.
      if (field ? !isWithinBudget : this.budget <= 0) {
        this.cut.add(path);
        continue;
      }
      // A validator copies a key into the path of each fault below it.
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

/** The value of the declared type that is the same in a URL. */
function asDeclared(value: unknown, shape: Shape, isLoose = false): unknown {
  if (typeof value === 'object' || allows(shape, typeOfValue(value))) return value;
  const text = String(value as string | number | boolean);
  if (shape.type === 'array') return [value];
  if (shape.type === 'string') return text;
  if (shape.type === 'boolean') return text === 'true' || (text === 'false' ? false : value);
  const isNumber = /^-?\d+(\.\d+)?$/.test(text) && (isLoose || String(Number(text)) === text);
  return isNumber ? Number(text) : value;
}
