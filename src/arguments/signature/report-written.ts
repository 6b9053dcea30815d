import type { McpJsonSchema } from '../../interfaces/schema.interface.js';
import { checkHostRules } from '../../schema/host-rules.js';
import { MAX_SCHEMA_BYTES, type WrittenSchema } from '../../schema/json/write-json-schema.js';
import type { Direction } from '../../schema/shape.js';
import type { SignatureContext } from './signature-context.js';

/** Reports the warnings about a schema that is about to be published, and returns the schema. */
export function reportWritten(
  { schema, warnings: gaps, cutAt }: WrittenSchema,
  direction: Direction,
  { warn, cache }: SignatureContext,
): McpJsonSchema {
  for (const gap of gaps) {
    if (!cache.warned.has(gap)) warn('schema-gap', gap);
    cache.warned.add(gap);
  }
  if (cutAt) {
    warn(
      'schema-cut',
      `the ${direction} schema lists only ${cutAt} levels of objects, to stay shallow and within ` +
        `${MAX_SCHEMA_BYTES} bytes. Use a smaller DTO, so that the agent sees all of it.`,
    );
  }
  for (const finding of checkHostRules(schema, direction)) warn('host-rule', finding);
  return schema;
}
