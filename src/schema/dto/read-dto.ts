import { isDeepStrictEqual } from 'node:util';
import type { Type } from '@nestjs/common';
import { designTypeOf } from '../../nest/metadata.js';
import { documentedProperties, isHiddenProperty } from '../../nest/swagger.js';
import { overlay } from '../combine-shapes.js';
import type { Field, ObjectContent, Shape } from '../shape.js';
import type { DtoContext } from './dto-context.interface.js';
import { shapeOfProperty, type PropertyFacts } from './read-property.js';
import { exposureOf, isTransformedToPlain, transformedProperties } from './transformer.metadata.js';
import { refuses, validatorsOf, type Validator } from './validator.metadata.js';

interface FieldFacts extends PropertyFacts {
  /** The property's validators that each pipe runs, in the order of the context's pipes. */
  readonly byPipe: readonly Validator[][];
  /** It has validators, though perhaps none in the groups that apply. */
  readonly isValidated: boolean;
  /** The initial value is the same in every instance. */
  readonly isConstant: boolean;
}

/** The fields of a DTO class, as the context's pipes treat them. */
export function readDto(owner: Type, context: DtoContext): ObjectContent {
  const recorded = validatorsOf(owner);
  const validated = new Set(recorded.map(({ propertyName }) => propertyName));
  const active = context.pipes.map((settings) =>
    settings.groups || settings.strictGroups ? validatorsOf(owner, settings) : recorded,
  );
  const documented = documentedProperties(owner);
  const decorated = [...validated, ...documented.keys(), ...transformedProperties(owner, context)];
  const [first, second] = [instantiate(owner), instantiate(owner)];
  const declared = [...first.keys()].filter((key) => typeof first.get(key) !== 'function');

  const fields = [...new Set([...declared, ...decorated])].map((property) => {
    const byPipe = active.map((all) => all.filter((one) => one.propertyName === property));
    const initial = first.get(property);
    const facts: FieldFacts = {
      owner,
      property,
      byPipe,
      validators: [...new Set(byPipe.flat())],
      isValidated: validated.has(property),
      swagger: documented.get(property),
      initial,
      isConstant: !(initial instanceof Date) && isDeepStrictEqual(initial, second.get(property)),
    };
    return readField(facts, context);
  });

  const whitelists = context.pipes.filter((pipe) => pipe.whitelist);
  if (whitelists.length > 0 && validated.size === 0 && fields.length > 0) {
    const warning =
      `${owner.name} has no class-validator decorators, so \`whitelist\` removes all its fields. ` +
      'Add one to each, if only @Allow().';
    return { fields, warning, strips: true };
  }
  if (whitelists.length === 0 && decorated.length === 0) {
    const warning =
      `${owner.name} has no decorators that tell its fields, so any are accepted. ` +
      'Add class-validator decorators or @ApiProperty() to them.';
    // The one warning stands for those of its fields.
    const untyped = fields.map((field) => ({
      ...field,
      shape: { ...field.shape, warning: undefined },
    }));
    return { fields: untyped, rest: {}, warning };
  }
  const strict = whitelists.some((pipe) => pipe.forbidNonWhitelisted);
  const takesOnlyExposed = context.pipes.some(
    ({ transformOptions: options }) =>
      options?.excludeExtraneousValues || options?.strategy === 'excludeAll',
  );
  return { fields, strict, strips: takesOnlyExposed || (whitelists.length > 0 && !strict) };
}

function readField(facts: FieldFacts, context: DtoContext): Field {
  const { owner, property, swagger, byPipe } = facts;
  const { pipes, direction } = context;
  const isInput = direction === 'input';
  const exposure = exposureOf(owner, property, context);
  const isRefused = (value: null | undefined): boolean =>
    pipes.some((settings, index) => refuses(value, byPipe[index] ?? [], settings));

  const hasDefault = isInput && facts.initial !== undefined && !exposure.losesDefault;
  const isDocumentedAsRequired =
    !!swagger &&
    (swagger.selfRequired ?? swagger.required) !== false &&
    swagger.default === undefined &&
    !pipes.every((pipe) => pipe.skipMissingProperties || pipe.skipUndefinedProperties);

  const isDropped =
    exposure.isDropped ||
    pipes.some((pipe, index) => pipe.whitelist && byPipe[index]?.length === 0) ||
    (isInput && isGetterOnly(owner, property));
  const isUndocumented =
    isHiddenProperty(owner, property) ||
    (isInput ? swagger?.readOnly === true && !isRefused(undefined) : swagger?.writeOnly === true);

  const required =
    !hasDefault &&
    (isInput || !exposure.isConditional) &&
    (facts.isValidated ? isRefused(undefined) : isDocumentedAsRequired && !isUndocumented);

  const declared = shapeOfProperty(facts, context);
  const warning = describeGap(declared, owner, property);
  // A transform often sends an object as one of its fields, such as a role as its name.
  const isReshaped =
    !isInput &&
    (declared.items ?? declared).object &&
    isTransformedToPlain(owner, property, context);
  const shape: Shape = isReshaped ? { description: declared.description } : declared;
  // Only a validator can promise that a column never holds null.
  const nullable = (shape.nullable || !isInput) && !isRefused(null);
  const keywords = hasDefault
    ? { default: facts.isConstant ? facts.initial : undefined }
    : undefined;
  return {
    name: exposure.name,
    property,
    shape: overlay(shape, { keywords, nullable, warning }),
    required,
    // A property with an initial value and no annotation is recorded as `Object` too.
    seemsNullable:
      facts.initial == null && !isRefused(null) && designTypeOf(owner, property)?.name === 'Object',
    hidden: isDropped ? 'dropped' : isUndocumented ? 'undocumented' : undefined,
  };
}

/** A warning for a shape that the metadata does not tell, with its fix. */
function describeGap(shape: Shape, owner: Type, property: string): string | undefined {
  if (shape.type === 'array') {
    if (shape.items && !describeGap(shape.items, owner, property)) return undefined;
    return (
      `the element type of ${owner.name}.${property} is unknown. Add @Type(() => ItemDto), ` +
      'or a validator such as @IsString({ each: true }).'
    );
  }
  if (shape.type === 'object' ? shape.object : (shape.type ?? shape.types)) return undefined;
  return (
    `the shape of ${owner.name}.${property} is unknown, as with any interface or union type. Give it a class with ` +
    '@Type(), a validator such as @IsString(), or @ApiProperty({ type }).'
  );
}

/** The own properties of a new instance, which is what the pipe makes of every request. */
function instantiate(type: Type): Map<string, unknown> {
  try {
    return new Map(Object.entries(new type() as object));
  } catch {
    return new Map();
  }
}

function isGetterOnly(type: Type, property: string): boolean {
  const descriptor = Object.getOwnPropertyDescriptor(type.prototype, property);
  return !!descriptor && !descriptor.set;
}
