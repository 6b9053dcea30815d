import type { Type } from '@nestjs/common';
import { readDesignType } from '../../nest/metadata.js';
import { overlay } from '../combine-shapes.js';
import type { Field, Shape } from '../shape.js';
import { describeGap } from './describe-gap.js';
import type { DtoContext } from './dto-context.interface.js';
import { isHidden } from './hidden-properties.js';
import { describeCondition, isConditional, whenRefused } from './presence.js';
import { readNesting, readPropertyShape, type FieldFacts } from './read-property.js';
import { readExposure } from './transformer.metadata.js';

/** One property of a class, as an argument. */
export function readInputField(facts: FieldFacts, context: DtoContext): Field {
  const { owner, property, swagger, byPipe } = facts;
  const { pipes } = context;
  const exposure = readExposure(owner, property, context);
  const ifMissing = whenRefused(undefined, byPipe, pipes);
  const ifNull = whenRefused(null, byPipe, pipes);
  const needsValue = ifMissing.applies === 'always';
  const refusesNull = ifNull.applies === 'always';

  const hasDefault = facts.initial !== undefined && !exposure.losesDefault;
  const isDocumentedAsOptional =
    !!swagger &&
    ((swagger.selfRequired ?? swagger.required) === false || swagger.default !== undefined);
  const isDocumentedAsRequired =
    !!swagger &&
    !isDocumentedAsOptional &&
    !pipes.every((pipe) => pipe.skipMissingProperties || pipe.skipUndefinedProperties);
  const isDropped =
    exposure.isDropped ||
    pipes.some((pipe, index) => pipe.whitelist && byPipe[index]?.length === 0) ||
    isGetterOnly(owner, property);
  const isUndocumented = isHidden(facts, context) || (swagger?.readOnly === true && !needsValue);

  // If the validators never run and Swagger says that the field is optional, believe Swagger.
  const followsValidators = facts.isValidated && !(context.isSkipped && isDocumentedAsOptional);
  const required =
    !hasDefault && (followsValidators ? needsValue : isDocumentedAsRequired && !isUndocumented);
  const mayBeRequired = !hasDefault && followsValidators && ifMissing.applies === 'sometimes';
  const others = ifMissing.dependsOn
    .filter((other) => facts.siblings.has(other))
    .map((other) => readExposure(owner, other, context).name);

  const shape = readPropertyShape(facts, context);
  // An app's own `@IsNullable()`: the field must be sent, but may be null.
  const isNullAllowed =
    needsValue && ifNull.applies === 'never' && facts.validators.some(isConditional);
  return {
    name: exposure.name,
    property,
    shape: overlay(shape, {
      keywords: hasDefault ? { default: facts.isConstant ? facts.initial : undefined } : undefined,
      nullable: isNullAllowed || (!!shape.nullable && (!refusesNull || context.isSkipped)),
      notes: mayBeRequired ? [describeCondition(others)] : undefined,
      warning:
        describeGap(shape, owner, property, 'input') ?? describeEmptied(facts, shape, context),
    }),
    required,
    refusesNull,
    // Skip one with an initial value: without an annotation, that is recorded as `Object` too.
    seemsNullable:
      facts.initial == null && !refusesNull && readDesignType(owner, property)?.name === 'Object',
    hidden: isDropped ? 'dropped' : isUndocumented ? 'undocumented' : undefined,
  };
}

function describeEmptied(facts: FieldFacts, shape: Shape, context: DtoContext): string | undefined {
  if (!(shape.items ?? shape).object || readNesting(facts, context) !== 'emptied') return undefined;
  return (
    `${facts.owner.name}.${facts.property} has @ValidateNested() but no @Type(), so \`whitelist\` ` +
    'removes all its fields. Add @Type(() => ItsDto).'
  );
}

function isGetterOnly(type: Type, property: string): boolean {
  const descriptor = Object.getOwnPropertyDescriptor(type.prototype, property);
  return !!descriptor && !descriptor.set;
}
