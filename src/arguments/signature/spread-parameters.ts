import type { SwaggerOptions } from '../../nest/swagger.js';
import type { ObjectContent, Shape } from '../../schema/shape.js';

/**
 * `@ApiQuery({ name: 'query', type: Dto })` often names no key at all: OpenAPI writes each field of
 * such an object as a parameter of its own. Gives those fields where that is certain, which is where
 * `explode` says so, or where `@Query()` takes the same fields.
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
