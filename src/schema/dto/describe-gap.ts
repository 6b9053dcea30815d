import type { Type } from '@nestjs/common';
import { designTypeOf } from '../../nest/metadata.js';
import type { Shape } from '../shape.js';

/** Completes "the shape of x is unknown, ...", for a value whose recorded type says nothing. */
export function causeOfGap(recorded: unknown): string {
  // tsc records `Function` for a class that is imported as a type. SWC records `Object`.
  return (recorded as Type | undefined)?.name === 'Function'
    ? 'as when its class is imported with `import type`, which hides it from the pipes too (remove `type` from the import)'
    : 'as with any interface, union, or class imported with `import type`';
}

/** A warning for a property whose shape the metadata does not tell, with its fix. */
export function describeGap(shape: Shape, owner: Type, property: string): string | undefined {
  const name = `${owner.name}.${property}`;
  if (shape.type === 'array') {
    if (shape.items && !describeGap(shape.items, owner, property)) return undefined;
    return (
      `the element type of ${name} is unknown. Add @Type(() => ItemDto), ` +
      'or a validator such as @IsString({ each: true }).'
    );
  }
  if (shape.type === 'object' ? shape.object : (shape.type ?? shape.types)) return undefined;
  return (
    `the shape of ${name} is unknown, ${causeOfGap(designTypeOf(owner, property))}. Give it a ` +
    'class with @Type(), a validator such as @IsString(), or @ApiProperty({ type }).'
  );
}
