import type { Type } from '@nestjs/common';
import { overlay } from '../combine-shapes.js';
import { createObjectShape, type Field, type Shape } from '../shape.js';
import { describeGap } from './describe-gap.js';
import { afterTransforms } from './after-transforms.js';
import type { DtoContext, ModelReader } from './dto-context.interface.js';
import { isHidden } from './hidden-properties.js';
import { whenRefused } from './presence.js';
import { readPropertyShape, type FieldFacts } from './read-property.js';
import { readExposure, readTransforms } from './transformer.metadata.js';
import { asSerialized } from './value-classes.js';

/**
 * Reads one property of a class as part of a result. A result that does not fit its schema is
 * withheld, so the schema promises only what a validator always demands.
 */
export function readOutputField(facts: FieldFacts, context: DtoContext): Field {
  const { owner, property, swagger, byPipe, validators } = facts;
  const exposure = readExposure(owner, property, context);
  const isRefused = (value: null | undefined): boolean =>
    !validators.some(({ type }) => type === 'conditionalValidation') &&
    whenRefused(value, byPipe, context.pipes).applies === 'always';

  const transforms = readTransforms(owner, property, context);
  const hasTransform = transforms.length > 0;
  const declared = readPropertyShape(facts, hasTransform ? beforeToJson(context) : context);
  const shape = hasTransform
    ? afterTransforms(declared, property, transforms)
    : asSerialized(declared, owner, property);
  const isUndocumented = isHidden(facts, context) || swagger?.writeOnly === true;
  return {
    name: exposure.name,
    property,
    shape: overlay(shape, {
      nullable: !isRefused(null),
      warning: describeGap(declared, owner, property, 'output'),
    }),
    required: !exposure.isConditional && isRefused(undefined),
    hidden: exposure.isDropped ? 'dropped' : isUndocumented ? 'undocumented' : undefined,
  };
}

/** A context in which a class such as `Decimal` is still an object, as a transform sees it. */
function beforeToJson(context: DtoContext): DtoContext {
  const wrap = (read: ModelReader): ModelReader => {
    const readClass = (type: Type): Shape =>
      typeof type.prototype.toJSON === 'function' && type.name !== 'BigInt'
        ? createObjectShape({ fields: [] })
        : read(type);
    return Object.assign(readClass, read);
  };
  return {
    ...context,
    readValidated: wrap(context.readValidated),
    readUnvalidated: wrap(context.readUnvalidated),
  };
}
