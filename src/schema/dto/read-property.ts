import type { Type } from '@nestjs/common';
import { readDesignType } from '../../nest/metadata.js';
import type { SwaggerOptions } from '../../nest/swagger.js';
import { discriminated, overlay } from '../combine-shapes.js';
import { createObjectShape, ObjectShape, oneOfValues, type Shape } from '../shape.js';
import { inferInitialShape, readTypeShape } from './design-type.js';
import type { ClassReader, DtoContext } from './dto-context.interface.js';
import { readSwaggerShape } from './swagger.metadata.js';
import { readTransforms, type TypeMetadata } from './transformer.metadata.js';
import type { RuleShape } from './validator-rules.js';
import { combineValidators, readValidators, type Validator } from './validator.metadata.js';

/** Everything that was recorded about one property of a class. */
export interface PropertyFacts {
  readonly owner: Type;
  readonly property: string;
  readonly validators: readonly Validator[];
  readonly swagger: SwaggerOptions | undefined;
  readonly initial: unknown;
}

export interface FieldFacts extends PropertyFacts {
  /** The property's validators that each pipe runs, in the order of the context's pipes. */
  readonly byPipe: readonly Validator[][];
  /** Whether it has validators, even if none is in the groups that apply. */
  readonly isValidated: boolean;
  /** Whether the initial value is the same in every instance. */
  readonly isConstant: boolean;
  /** All the properties of its class. */
  readonly siblings: ReadonlySet<string>;
}

/**
 * What the pipes do with a nested object in this property. `emptied` means that `whitelist` strips
 * it.
 */
export function readNesting(
  { owner, property, validators }: PropertyFacts,
  context: DtoContext,
): 'validated' | 'skipped' | 'emptied' {
  if (!validators.some(({ type }) => type === 'nestedValidation')) return 'skipped';
  // class-validator finds rules only on an instance, so class-transformer must know the class.
  const isInstance =
    context.transformer?.findTypeMetadata(owner, property) ||
    readTransforms(owner, property, context).length > 0 ||
    (context.pipes.some((pipe) => pipe.transformOptions?.enableImplicitConversion) &&
      !['Array', 'Object'].includes(readDesignType(owner, property)?.name ?? 'Object'));
  if (isInstance) return 'validated';
  return context.pipes.some((pipe) => pipe.whitelist) ? 'emptied' : 'skipped';
}

/**
 * Merges what is known of a property. From weakest to strongest: its initial value, its declared
 * type, Swagger, `@Type()` and its validators.
 */
export function readPropertyShape(facts: PropertyFacts, context: DtoContext): Shape {
  const { owner, property, validators, swagger, initial } = facts;
  const isSkipped = readNesting(facts, context) === 'skipped';
  const readClass = isSkipped ? context.readUnvalidated : context.readValidated;
  const design = readDesignType(owner, property);

  let shape = readTypeShape(design, readClass);
  if (!shape.type && !shape.types) shape = inferInitialShape(initial);
  const declaredType = shape.type ?? shape.types?.[0];
  if (swagger)
    shape = overlay(shape, readSwaggerShape(withoutCopiedPattern(facts), readClass, [owner]));

  const forEach = validators.filter(({ each }) => each);
  const forWhole = validators.filter(({ each }) => !each);
  const whole = combineValidators(forWhole);
  const transformed = context.transformer?.findTypeMetadata(owner, property);
  // `@Type()` names the innermost elements of a list of lists.
  const typed = (element: Shape): Shape =>
    element.items
      ? { ...element, items: typed(element.items) }
      : overlay(element, readTransformedShape(transformed, element, readClass));
  const refine = (element: Shape): Shape => withRules(typed(element), combineValidators(forEach));

  // A validator with `each` also accepts a single value, so it implies a list only with no type.
  const seemsList = declaredType === 'array' || shape.type === 'array';
  const isList = whole.type === 'array' || seemsList || (!declaredType && forEach.length > 0);
  if (design?.name === 'Map') {
    shape = overlay(shape, createObjectShape({ fields: [], rest: refine({}) }));
  } else if (isList) {
    const element = shape.type === 'array' ? shape.items : { ...shape, ...OUTER_ONLY };
    shape = overlay(shape, { type: 'array', items: refine(element ?? {}) });
  } else shape = refine(shape);

  return withoutDeepUniqueness(withRules(shape, whole));
}

/** Swagger's CLI plugin copies the pattern of `@Matches()` without its flags, so the copy is wrong. */
function withoutCopiedPattern({ owner, property, swagger = {} }: PropertyFacts): SwaggerOptions {
  const isCopy =
    swagger.pattern !== undefined &&
    readValidators(owner).some((one) => one.propertyName === property && one.name === 'matches');
  return isCopy ? { ...swagger, pattern: undefined } : swagger;
}

/** Clears the fields that describe a list as a whole, so that its elements do not repeat them. */
const OUTER_ONLY: Shape = { description: undefined, nullable: undefined, keywords: undefined };

function withRules(shape: Shape, rules: RuleShape): Shape {
  const implied = shape.type === 'integer' ? undefined : rules.implies;
  return overlay(implied ? overlay(shape, { type: implied }) : shape, rules);
}

/** Drops `uniqueItems` for objects: it compares by value, and `@ArrayUnique()` does not. */
function withoutDeepUniqueness(shape: Shape): Shape {
  const element = shape.items?.type ?? 'object';
  if (!shape.keywords?.uniqueItems || (element !== 'object' && element !== 'array')) return shape;
  return overlay(shape, { keywords: { uniqueItems: undefined }, notes: ['No duplicates.'] });
}

function readTransformedShape(
  metadata: TypeMetadata | undefined,
  known: Shape,
  readClass: ClassReader,
): Shape {
  if (!metadata) return {};
  const discriminator = metadata.options?.discriminator;
  if (discriminator) {
    const { property, subTypes } = discriminator;
    const variants = subTypes.map(({ name, value }) => tagged(readClass(value), property, name));
    return discriminated(property, variants);
  }
  let shape: Shape;
  try {
    shape = readTypeShape(metadata.typeFunction?.({ object: {}, newObject: {} }), readClass);
  } catch {
    // The function picks the class from the data, and there is none at boot.
    return {};
  }
  if (shape.type === 'boolean') return { ...shape, isCoerced: true };
  // Ignore `@Type(() => Array)`, which names no element type, and `@Type(() => Number)` on an
  // integer.
  return shape.type === 'array' || (shape.type === 'number' && known.type === 'integer')
    ? {}
    : shape;
}

function tagged({ object }: Shape, key: string, tag: string): Shape {
  const read = (): ObjectShape['content'] => {
    const others = object?.content.fields.filter(({ name }) => name !== key) ?? [];
    const field = { name: key, shape: oneOfValues([tag]), required: true };
    return { ...object?.content, fields: [field, ...others] };
  };
  return { type: 'object', object: new ObjectShape(read) };
}
