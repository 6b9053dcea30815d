import type { Type } from '@nestjs/common';
import { isMappedType } from '../../nest/swagger.js';
import { readOwnValidators, validatedClasses, type Validator } from './validator.metadata.js';

/** An object that a copied validator shares with its original, and so identifies it. */
const identifyValidator = ({ constraints, constraintCls }: Validator): unknown =>
  constraints ?? constraintCls;

/**
 * Finds the class from which a mapped type such as `PartialType()` copied a property's validators.
 */
export class ValidatorOrigins {
  private byMark?: ReadonlyMap<unknown, Type | undefined>;

  find(mapped: Type, property: string): Type | undefined {
    const byMark = (this.byMark ??= indexOriginals());
    return readOwnValidators(mapped)
      .filter(({ propertyName }) => propertyName === property)
      .map((validator) => byMark.get(identifyValidator(validator)))
      .find(Boolean);
  }
}

function indexOriginals(): Map<unknown, Type | undefined> {
  const byMark = new Map<unknown, Type | undefined>();
  for (const type of validatedClasses().filter((one) => !isMappedType(one))) {
    for (const mark of readOwnValidators(type).map(identifyValidator).filter(Boolean)) {
      // An app's own constraint class may be used by many classes, and then identifies none.
      byMark.set(mark, byMark.has(mark) && byMark.get(mark) !== type ? undefined : type);
    }
  }
  return byMark;
}
