import type { SwaggerOptions } from '../../nest/swagger.js';
import type { ObjectContent, Shape } from '../../schema/shape.js';

/**
 * OpenAPI sends each field of `@ApiQuery({ name: 'query', type: Dto })` as its own parameter, so
 * the name is often not a key. Returns those fields if that is certain: `explode` is true, or
 * `@Query()` takes the same fields.
 */
export function spreadFields(
  { style = 'form', explode, content }: SwaggerOptions,
  shape: Shape,
  whole: ObjectContent | undefined,
): ObjectContent | undefined {
  if (shape.type !== 'object' || style !== 'form' || explode === false || content) return undefined;
  const own = shape.object?.content ?? { fields: [], rest: {} };
  const isTaken = (name: string): boolean => !!whole?.fields.some((field) => field.name === name);
  const isSame = own.fields.length > 0 && own.fields.every(({ name }) => isTaken(name));
  return explode === true || isSame ? own : undefined;
}
