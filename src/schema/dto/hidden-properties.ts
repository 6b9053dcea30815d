import type { Type } from '@nestjs/common';
import { classChain } from '../../common/classes.js';
import {
  documentedProperties,
  hasPluginMetadata,
  isHiddenProperty,
  isMappedType,
} from '../../nest/swagger.js';
import type { DtoContext } from './dto-context.interface.js';
import type { PropertyFacts } from './read-property.js';
import { readOwnValidators } from './validator.metadata.js';

/** Whether the property has `@ApiHideProperty()`, here or in the class that it was copied from. */
export function isHidden(
  { owner, property, swagger }: PropertyFacts,
  context: DtoContext,
): boolean {
  if (isHiddenProperty(owner, property)) return true;
  if (swagger) return false;
  const declarers = findDeclaringClasses(owner, property, context);
  if (declarers.some((type) => type !== owner && isHiddenProperty(type, property))) return true;
  // Before Swagger 12 the decorator records nothing, and only makes the CLI plugin leave the
  // property out. The plugin also leaves out accessors, and may do so for `@Exclude()`.
  return (
    declarers.every(
      (type) => hasPluginMetadata(type) && !documentedProperties(type).has(property),
    ) &&
    !(property in owner.prototype) &&
    !context.transformer?.findExcludeMetadata(owner, property)
  );
}

/** The class that declares the property or, if that is unknown, all that might. */
function findDeclaringClasses(owner: Type, property: string, { origins }: DtoContext): Type[] {
  const chain = classChain(owner);
  const found = chain.findLast((type) =>
    readOwnValidators(type).some(({ propertyName }) => propertyName === property),
  );
  if (!found) return chain;
  // Mapped types such as `PartialType()` copy a class's validators, but not `@ApiHideProperty()`.
  return [(isMappedType(found) && origins.find(found, property)) || found];
}
