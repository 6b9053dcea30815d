import { isRecord } from '../../common/is-record.js';
import { tagsOf } from '../../schema/combine-shapes.js';
import type { Field, ObjectShape, Shape } from '../../schema/shape.js';
import { childPath, mustBe, quoted } from './problem-text.js';
import { asDeclared, readBack } from './read-back.js';

/**
 * Undoes what hosts and models do to arguments, and refuses the names that a tool does not take.
 * It validates nothing, and never changes the value that it is given.
 */
export class ArgumentReader {
  readonly problems: string[] = [];
  /** The arguments that the app knows by another name. Kept only for a check. */
  readonly renamed = new Map<string, string>();

  /** For a request, the result has the app's names; for a check against the schema, the agent's. */
  constructor(private readonly purpose: 'request' | 'check') {}

  read(sent: unknown, shape: Shape, path = '', isText = false): unknown {
    let value = typeof sent === 'string' ? readBack(sent, shape) : sent;
    if (isText && this.purpose === 'check') value = asDeclared(value, shape);

    const { items, object } = shape;
    if (items && Array.isArray(value)) {
      return value.map((item, index) => this.read(item, items, `${path}[${index}]`, isText));
    }
    if (object && isRecord(value)) {
      return this.readObject(value, variantOf(value, shape) ?? object, path, isText);
    }
    // A value of another type could carry a reserved name past us, or have no room for a fixed one.
    if (holdsArguments(shape)) this.problems.push(mustBe(path, shape.type ?? 'object'));
    return value;
  }

  private readObject(
    sent: Record<string, unknown>,
    object: ObjectShape,
    path: string,
    isText: boolean,
  ): Record<string, unknown> {
    const { reserved, rest } = object.content;
    const result: Record<string, unknown> = {};
    let unknown: string[] | undefined;

    for (const key of Object.keys(sent)) {
      const value = sent[key];
      if (value === undefined) continue;
      const at = childPath(path, key);
      const field = object.arguments.get(key) ?? object.aliased.get(key);
      if (field) this.readField(result, key, value, field, at, isText);
      else if (key === '__proto__' || (reserved && isReserved(key, reserved))) {
        this.problems.push(`${quoted(at)} cannot be set. Leave it out.`);
      } else if (reserved && !rest) (unknown ??= []).push(at);
      // In a map, null is data. Among arguments, it is one that was not set.
      else if (value !== null || !reserved || rest?.nullable) {
        result[key] = rest ? this.read(value, rest, at, isText) : value;
      }
    }
    if (unknown) this.problems.push(describeUnknown(unknown, object, path));
    return result;
  }

  private readField(
    result: Record<string, unknown>,
    key: string,
    value: unknown,
    field: Field,
    path: string,
    isText: boolean,
  ): void {
    const { nullable, type, types } = field.shape;
    const takesAnything = field.required && !type && !types;
    if (value === null && !nullable && !takesAnything) return;
    const name = this.purpose === 'request' ? field.name : key;
    if (Object.hasOwn(result, name)) {
      this.problems.push(`${quoted(path)} was also sent under another name. Send it once.`);
    }
    const appName = field.property ?? field.name;
    if (this.purpose === 'check' && appName !== key) this.renamed.set(path, appName);
    result[name] = this.read(value, field.shape, path, isText || field.textual);
  }
}

function holdsArguments({ object, items }: Shape): boolean {
  return !!object?.content.reserved || (!!items && holdsArguments(items));
}

function variantOf(value: Record<string, unknown>, { union }: Shape): ObjectShape | undefined {
  return union?.variants.find((variant) => tagsOf(variant, union.key).includes(value[union.key]))
    ?.object;
}

/** A query parser reads `role[0]`, `[role]` and perhaps `role.x` as `role`. */
function isReserved(key: string, reserved: ReadonlySet<string>): boolean {
  return reserved.has(key) || reserved.has(/[^[\].]+/.exec(key)?.[0] ?? key);
}

function describeUnknown(paths: string[], object: ObjectShape, path: string): string {
  const shown = paths.slice(0, 20).map(quoted).join(', ') + (paths.length > 20 ? ' and more' : '');
  const valid = [...object.arguments.keys()].map((name) => childPath(path, name)).join(', ');
  const advice = valid ? `Valid arguments: ${valid}.` : 'This tool takes no arguments.';
  return `Unknown argument${paths.length > 1 ? 's' : ''} ${shown}. ${advice}`;
}
