import type { ValidationSettings } from '../../nest/pipes.js';
import type { SwaggerOptions } from '../../nest/swagger.js';
import { readSwaggerShape } from '../../schema/dto/swagger.metadata.js';
import type { Shape } from '../../schema/shape.js';
import { listMetadataOwners } from './handler.metadata.js';
import type { SignatureContext } from './signature-context.js';

/** Reads a type or a schema. One that cannot be converted is a problem, reported under `label`. */
export async function readDeclared(
  source: unknown,
  pipes: readonly ValidationSettings[],
  label: string,
  { reader, options, problems }: SignatureContext,
): Promise<Shape> {
  try {
    return await reader.read(source, 'input', pipes);
  } catch (error) {
    if (!options.inputJsonSchema) {
      problems.push(
        `the schema of ${label} cannot be converted to JSON Schema (${(error as Error).message}). ` +
          'Change it, or give `inputJsonSchema` to publish in its place.',
      );
    }
    return {};
  }
}

/** Reads a Swagger type as unvalidated: no pipe checks a class that only Swagger names. */
export function readDocumented(
  options: SwaggerOptions,
  { reader, handler }: SignatureContext,
): Shape {
  return readSwaggerShape(options, reader.skippedClassReader(), listMetadataOwners(handler));
}

/** Whether this is a class with no metadata about its fields. */
export function isOpaque({ object }: Shape): boolean {
  return !!object?.content.rest && !!object.content.warning;
}
