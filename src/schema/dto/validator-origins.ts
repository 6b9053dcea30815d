import type { Type } from '@nestjs/common';
import { isMappedType } from '../../nest/swagger.js';
import { ownValidatorsOf, validatedClasses, type Validator } from './validator.metadata.js';

/** A copy of a validator shares this object with its original. */
const markOf = ({ constraints, constraintCls }: Validator): unknown => constraints ?? constraintCls;

/** Finds the class from which `PartialType()` or one of its kin copied a property's validators. */
export class ValidatorOrigins {
  private byMark?: ReadonlyMap<unknown, Type | undefined>;

  find(mapped: Type, property: string): Type | undefined {
    const byMark = (this.byMark ??= indexOriginals());
    return ownValidatorsOf(mapped)
      .filter(({ propertyName }) => propertyName === property)
      .map((validator) => byMark.get(markOf(validator)))
      .find(Boolean);
  }
}

function indexOriginals(): Map<unknown, Type | undefined> {
  const byMark = new Map<unknown, Type | undefined>();
  for (const type of validatedClasses().filter((one) => !isMappedType(one))) {
    for (const mark of ownValidatorsOf(type).map(markOf).filter(Boolean)) {
      // An app's own constraint class may serve many classes, and then points to none.
      byMark.set(mark, byMark.has(mark) && byMark.get(mark) !== type ? undefined : type);
    }
  }
  return byMark;
}
