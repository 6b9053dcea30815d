import type { McpJsonSchema } from '../../interfaces/schema.interface.js';
import { checkHostRules } from '../../schema/host-rules.js';
import { MAX_SCHEMA_BYTES, type WrittenSchema } from '../../schema/json/write-json-schema.js';
import type { Direction } from '../../schema/shape.js';
import type { SignatureContext } from './signature-context.js';

/** Adds the warnings about a schema that is about to be published, and gives the schema. */
export function reportWritten(
  { schema, warnings: gaps, cutAt }: WrittenSchema,
  direction: Direction,
  { warnings, cache }: SignatureContext,
): McpJsonSchema {
  for (const gap of gaps) {
    if (!cache.warned.has(gap)) warnings.push(gap);
    cache.warned.add(gap);
  }
  if (cutAt) {
    warnings.push(
      `the ${direction} schema lists only ${cutAt} levels of objects, to stay shallow and within ` +
        `${MAX_SCHEMA_BYTES} bytes. Use a smaller DTO, so that the agent sees all of it.`,
    );
  }
  warnings.push(...checkHostRules(schema, direction));
  return schema;
}
