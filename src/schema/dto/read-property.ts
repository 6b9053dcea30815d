import type { Type } from '@nestjs/common';
import { designTypeOf } from '../../nest/metadata.js';
import type { SwaggerOptions } from '../../nest/swagger.js';
import { discriminated, overlay } from '../combine-shapes.js';
import { objectOf, ObjectShape, oneOfValues, type Shape } from '../shape.js';
import { shapeOfInitial, shapeOfType } from './design-type.js';
import type { ClassReader, DtoContext } from './dto-context.interface.js';
import { shapeOfSwagger } from './swagger.metadata.js';
import type { TypeMetadata } from './transformer.metadata.js';
import type { RuleShape } from './validator-rules.js';
import { shapeOfValidators, type Validator } from './validator.metadata.js';

/** Everything that was recorded about one property of a class. */
export interface PropertyFacts {
  readonly owner: Type;
  readonly property: string;
  readonly validators: readonly Validator[];
  readonly swagger: SwaggerOptions | undefined;
  readonly initial: unknown;
}

/** From weak to strong: a property's initial value, its type, Swagger, `@Type()`, validators. */
export function shapeOfProperty(facts: PropertyFacts, context: DtoContext): Shape {
  const { owner, property, validators, swagger, initial } = facts;
  const isValidated = validators.some(({ type }) => type === 'nestedValidation');
  const readClass = isValidated ? context.readValidated : context.readUnvalidated;
  const design = designTypeOf(owner, property);

  let shape = shapeOfType(design, readClass);
  if (!shape.type) shape = shapeOfInitial(initial);
  const declaredType = shape.type;
  if (swagger) shape = overlay(shape, shapeOfSwagger(swagger, readClass, [owner]));

  const forEach = validators.filter(({ each }) => each);
  const forWhole = validators.filter(({ each }) => !each);
  const whole = shapeOfValidators(forWhole);
  const transformed = context.transformer?.findTypeMetadata(owner, property);
  // `@Type()` names the innermost elements of a list of lists.
  const typed = (element: Shape): Shape =>
    element.items
      ? { ...element, items: typed(element.items) }
      : overlay(element, shapeOfTransformed(transformed, element, readClass));
  const refine = (element: Shape): Shape => withRules(typed(element), shapeOfValidators(forEach));

  // `each` also takes a single value, so it means a list only where nothing says otherwise.
  const seemsList = declaredType === 'array' || shape.type === 'array';
  const isList = whole.type === 'array' || seemsList || (!declaredType && forEach.length > 0);
  if (design?.name === 'Map') {
    shape = overlay(shape, objectOf({ fields: [], rest: refine({}) }));
  } else if (isList) {
    const element = shape.type === 'array' ? shape.items : { ...shape, ...OUTER_ONLY };
    shape = overlay(shape, { type: 'array', items: refine(element ?? {}) });
  } else shape = refine(shape);

  return withoutDeepUniqueness(withRules(shape, whole));
}

const OUTER_ONLY: Shape = { description: undefined, nullable: undefined, keywords: undefined };

function withRules(shape: Shape, rules: RuleShape): Shape {
  const implied = shape.type === 'integer' ? undefined : rules.implies;
  return overlay(implied ? overlay(shape, { type: implied }) : shape, rules);
}

/** `@ArrayUnique()` compares objects by identity or by a function, and `uniqueItems` by value. */
function withoutDeepUniqueness(shape: Shape): Shape {
  const element = shape.items?.type ?? 'object';
  if (!shape.keywords?.uniqueItems || (element !== 'object' && element !== 'array')) return shape;
  return overlay(shape, { keywords: { uniqueItems: undefined }, notes: ['No duplicates.'] });
}

function shapeOfTransformed(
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
    shape = shapeOfType(metadata.typeFunction?.({ object: {}, newObject: {} }), readClass);
  } catch {
    // It picks the class from the data, which is not there at boot.
    return {};
  }
  // `Array` says nothing of the elements, and `Number` nothing against an integer.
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
