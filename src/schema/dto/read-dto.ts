import { isDeepStrictEqual } from 'node:util';
import type { Type } from '@nestjs/common';
import { documentedProperties } from '../../nest/swagger.js';
import type { ObjectContent } from '../shape.js';
import { RUN_TYPES } from './describe-gap.js';
import type { DtoContext } from './dto-context.interface.js';
import { readInputField } from './read-input-field.js';
import { readOutputField } from './read-output-field.js';
import type { FieldFacts } from './read-property.js';
import { transformedProperties } from './transformer.metadata.js';
import { readValidators } from './validator.metadata.js';

/** The fields of a DTO class, as the context's pipes treat them. */
export function readDto(owner: Type, context: DtoContext): ObjectContent {
  const recorded = readValidators(owner);
  const validated = new Set(recorded.map(({ propertyName }) => propertyName));
  const active = context.pipes.map((settings) =>
    settings.groups || settings.strictGroups ? readValidators(owner, settings) : recorded,
  );
  const documented = documentedProperties(owner);
  const decorated = [...validated, ...documented.keys(), ...transformedProperties(owner, context)];
  const first = instantiate(owner);
  const second = first.size > 0 ? instantiate(owner) : first;
  const declared = [...first.keys()].filter((key) => typeof first.get(key) !== 'function');

  const readField = context.direction === 'input' ? readInputField : readOutputField;
  const siblings = new Set([...declared, ...decorated]);

  const fields = [...siblings].map((property) => {
    const byPipe = active.map((all) => all.filter((one) => one.propertyName === property));
    const initial = first.get(property);
    const facts: FieldFacts = {
      owner,
      property,
      byPipe,
      validators: byPipe.length === 1 ? byPipe[0]! : [...new Set(byPipe.flat())],
      isValidated: validated.has(property),
      swagger: documented.get(property),
      initial,
      siblings,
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
      `${RUN_TYPES}, or add class-validator decorators or @ApiProperty() to them.`;
    // One warning for the class is enough, so its fields give none.
    const untyped = fields.map((field) => ({
      ...field,
      shape: { ...field.shape, warning: undefined },
    }));
    return { fields: untyped, rest: {}, isUnknown: true, warning };
  }
  const strict = whitelists.some((pipe) => pipe.forbidNonWhitelisted);
  const takesOnlyExposed = context.pipes.some(
    ({ transformOptions: options }) =>
      options?.excludeExtraneousValues || options?.strategy === 'excludeAll',
  );
  return { fields, strict, strips: takesOnlyExposed || (whitelists.length > 0 && !strict) };
}

/**
 * The own properties of a new instance, which shows the defaults that the pipe gives each request.
 */
function instantiate(type: Type): Map<string, unknown> {
  try {
    return new Map(Object.entries(new type() as object));
  } catch {
    return new Map();
  }
}
