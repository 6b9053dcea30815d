import { isDeepStrictEqual } from 'node:util';
import { discriminated, intersect, overlay, unite } from '../combine-shapes.js';
import { describeTuple } from '../json/read-json-schema.js';
import {
  createObjectShape,
  ObjectShape,
  oneOfEnum,
  oneOfValues,
  type Direction,
  type ObjectContent,
  type Shape,
} from '../shape.js';
import { readNumberChecks, readStringChecks } from './zod3-checks.js';
import { unwrapZod3, isOptionalInZod3 } from './zod3-optional.js';
import type { Zod3Definition, Zod3Schema } from './zod3.interface.js';

const DATE_TIME: Shape = { type: 'string', keywords: { format: 'date-time' } };
const NOT_JSON = /^Zod(BigInt|Date|Function|Map|NaN|Set|Symbol)$/;
const NO_VALUE = /^Zod(Never|Null|Undefined|Void)$/;
/** Stops a `z.lazy()` that builds a new schema on each call, which would never end. */
const MAX_FIELDS = 20_000;

const isNotJson = (def: Zod3Definition): boolean => NOT_JSON.test(def.typeName) && !def.coerce;
const isNull = ({ typeName, value }: Zod3Definition): boolean =>
  typeName === 'ZodNull' || (typeName === 'ZodLiteral' && value === null);

/**
 * The shape of a Zod 3 schema, which cannot write JSON Schema itself. Throws if JSON cannot hold
 * it.
 */
export function readZod3(schema: Zod3Schema, direction: Direction): Shape {
  const reader = new Zod3Reader(direction);
  const shape = reader.read(schema);
  // Read every object now, so that a field that JSON cannot hold throws here and not later.
  let fields = 0;
  for (const { content } of reader.objects) {
    fields += content.fields.length;
    if (fields > MAX_FIELDS) throw new Error('a z.lazy() in it never ends');
  }
  return shape;
}

class Zod3Reader {
  /** The objects found so far. The list grows as their fields are read. */
  readonly objects: ObjectShape[] = [];
  private readonly seen = {
    plain: new Map<object, Shape>(),
    preprocessed: new Map<object, Shape>(),
  };

  constructor(private readonly direction: Direction) {}

  /** After `z.preprocess()`, a non-JSON type such as `Date` is fine: it may be built from JSON. */
  read({ _def: def }: Zod3Schema, isPreprocessed = false): Shape {
    const seen = this.seen[isPreprocessed ? 'preprocessed' : 'plain'];
    const key = def.typeName === 'ZodLazy' ? def.getter : def;
    let shape = seen.get(key);
    if (!shape) {
      if (isNotJson(def) && this.direction === 'input' && !isPreprocessed) {
        throw new Error(
          `JSON cannot hold a value of the type ${def.typeName.slice(3).toLowerCase()}`,
        );
      }
      // A placeholder. Fields are read lazily, so only a cycle with no object in it ever reads
      // this.
      seen.set(key, {});
      shape = this.readDefinition(def, isPreprocessed);
      seen.set(key, shape);
    }
    return def.description ? { ...shape, description: def.description } : shape;
  }

  private readDefinition(def: Zod3Definition, isPreprocessed: boolean): Shape {
    const read = (schema: Zod3Schema): Shape => this.read(schema, isPreprocessed);
    switch (def.typeName) {
      case 'ZodString':
        return readStringChecks(def.checks);
      // These two are nestjs-zod's own.
      case 'ZodDateString':
      case 'ZodPassword':
        return { type: 'string' };
      case 'ZodNumber':
        return readNumberChecks(def.checks);
      case 'ZodBoolean':
        return { type: 'boolean', isCoerced: def.coerce && !isPreprocessed };
      case 'ZodDate':
        return DATE_TIME;
      case 'ZodBigInt':
        return this.direction === 'input' ? { type: 'string' } : { types: ['string', 'integer'] };
      case 'ZodLiteral':
      case 'ZodNull':
        return isNull(def) ? { nullable: true } : oneOfValues([def.value]);
      case 'ZodEnum':
      case 'ZodNativeEnum':
        return oneOfEnum(def.values);
      case 'ZodArray': {
        const minItems = (def.exactLength ?? def.minLength)?.value;
        const maxItems = (def.exactLength ?? def.maxLength)?.value;
        return { type: 'array', items: read(def.type), keywords: { minItems, maxItems } };
      }
      case 'ZodTuple': {
        const items = def.items.map(read);
        return {
          type: 'array',
          items: unite(def.rest ? [...items, read(def.rest)] : items),
          keywords: { minItems: items.length, maxItems: def.rest ? undefined : items.length },
          notes: [describeTuple(items)],
        };
      }
      case 'ZodObject': {
        const object = new ObjectShape(() => this.readFields(def, read));
        this.objects.push(object);
        return { type: 'object', object };
      }
      case 'ZodRecord':
        return readRecord(read(def.keyType), read(def.valueType));
      case 'ZodUnion':
        return this.readUnion([...def.options.values()], read);
      case 'ZodDiscriminatedUnion':
        return discriminated(def.discriminator, [...new Set(def.options.values())].map(read));
      case 'ZodIntersection':
        return intersect(read(def.left), read(def.right));
      default:
        return this.readWrapper(def, isPreprocessed);
    }
  }

  private readWrapper(def: Zod3Definition, isPreprocessed: boolean): Shape {
    const inner = unwrapZod3(def, this.direction);
    // The result type of a transform is unknown.
    if (!inner || (def.effect?.type === 'transform' && this.direction === 'output')) return {};
    const shape = this.read(inner, isPreprocessed || def.effect?.type === 'preprocess');
    if (def.typeName === 'ZodNullable') return { ...shape, nullable: true };
    if (def.typeName !== 'ZodDefault') return shape;
    const value = def.defaultValue();
    const isConstant = !(value instanceof Date) && isDeepStrictEqual(value, def.defaultValue());
    return isConstant ? overlay(shape, { keywords: { default: value } }) : shape;
  }

  private readFields(def: Zod3Definition, read: (schema: Zod3Schema) => Shape): ObjectContent {
    const fields = Object.entries(def.shape())
      .filter(([, schema]) => this.direction === 'output' || !canOnlyBeLeftOut(schema))
      .map(([name, schema]) => ({
        name,
        shape: read(schema),
        required: !isOptionalInZod3(schema, this.direction),
      }));
    if (def.catchall._def.typeName !== 'ZodNever') return { fields, rest: read(def.catchall) };
    if (def.unknownKeys === 'passthrough') return { fields, rest: {} };
    return { fields, strict: def.unknownKeys === 'strict', strips: def.unknownKeys === 'strip' };
  }

  private readUnion(members: Zod3Schema[], read: (schema: Zod3Schema) => Shape): Shape {
    const real = members.filter(({ _def: def }) => !NO_VALUE.test(def.typeName) && !isNull(def));
    // In `z.string().or(z.date())`, an argument can only be the string.
    const sendable = real.filter(({ _def: def }) => this.direction === 'output' || !isNotJson(def));
    const shape = unite((sendable.length > 0 ? sendable : real).map(read));
    return members.some(({ _def: def }) => isNull(def)) ? { ...shape, nullable: true } : shape;
  }
}

/**
 * True for a field such as `z.date().optional()`, which JSON cannot fill but the route does not
 * need.
 */
function canOnlyBeLeftOut(schema: Zod3Schema): boolean {
  let { _def: def } = schema;
  while (def.innerType) def = def.innerType._def;
  return isNotJson(def) && isOptionalInZod3(schema, 'input');
}

/** In Zod 3, a record whose keys are an enum need not have all of them. */
function readRecord(keys: Shape, shape: Shape): Shape {
  const fields = keys.values?.map((key) => ({ name: String(key), shape, required: false }));
  return createObjectShape(fields ? { fields, strict: true } : { fields: [], rest: shape });
}
