import type { Type } from '@nestjs/common';
import { readDesignType } from '../../nest/metadata.js';
import type { Direction, Shape } from '../shape.js';

/** The first fix that a warning about an unknown shape offers. */
export const RUN_TYPES = 'Run `nestjs-mcp types` and set the `types` option';

/** The likely cause of an unknown type, worded to complete "the shape of x is unknown, ...". */
export function explainGap(recorded: unknown): string {
  // tsc records `Function` for a class that is imported as a type. SWC records `Object`.
  return (recorded as Type | undefined)?.name === 'Function'
    ? 'as when its class is imported with `import type`, which hides it from the pipes too (remove `type` from the import)'
    : 'as with any interface, union, or class imported with `import type`';
}

/** A warning, with its fix, for a property whose shape is not in the metadata. */
export function describeGap(
  shape: Shape,
  owner: Type,
  property: string,
  direction: Direction,
): string | undefined {
  // The `types` option covers only arguments, not results.
  const [add, give] =
    direction === 'input' ? [`${RUN_TYPES}, or add`, `${RUN_TYPES}, or give`] : ['Add', 'Give'];
  const name = `${owner.name}.${property}`;
  if (shape.type === 'array') {
    if (shape.items && !describeGap(shape.items, owner, property, direction)) return undefined;
    return (
      `the element type of ${name} is unknown. ${add} @Type(() => ItemDto), ` +
      'or a validator such as @IsString({ each: true }).'
    );
  }
  if (shape.type === 'object' ? shape.object : (shape.type ?? shape.types)) return undefined;
  return (
    `the shape of ${name} is unknown, ${explainGap(readDesignType(owner, property))}. ${give} it a ` +
    'class with @Type(), a validator such as @IsString(), or @ApiProperty({ type }).'
  );
}
