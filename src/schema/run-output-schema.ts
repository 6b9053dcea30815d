import { isRecord } from '../common/objects.js';
import type { StandardResult, StandardSchema } from '../interfaces/schema.interface.js';
import { runSchema } from './validate.js';

interface Encoder {
  safeEncodeAsync?(value: unknown): Promise<{ success: boolean; data?: unknown }>;
}

/**
 * Parses a standalone handler's value with its `output` schema, into something that JSON can hold.
 */
export async function runOutputSchema(
  schema: StandardSchema,
  value: unknown,
): Promise<StandardResult<unknown>> {
  let result = await runSchema(schema, value);
  if (result.issues) {
    // The handler may hold the decoded side of a Zod codec, such as a Date. Encoding throws where
    // the schema has a one-way transform.
    const encoded = await (schema as Encoder).safeEncodeAsync?.(value).catch(() => undefined);
    if (encoded?.success) result = await runSchema(schema, encoded.data);
  }
  return result.issues ? result : { value: withBigIntsAsText(result.value) };
}

/** `JSON.stringify()` throws on a bigint, unless the app has given it a `toJSON()`. */
function withBigIntsAsText(value: unknown): unknown {
  if (typeof value === 'bigint') return 'toJSON' in BigInt.prototype ? value : String(value);
  if (Array.isArray(value)) return value.map(withBigIntsAsText);
  if (!isRecord(value) || value.constructor?.name !== 'Object') return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, one]) => [key, withBigIntsAsText(one)]),
  );
}
