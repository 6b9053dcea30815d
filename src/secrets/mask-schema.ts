import { ANY_KEY } from '../common/dotted-path.js';
import { isRecord } from '../common/objects.js';
import type { McpJsonSchema } from '../interfaces/schema.interface.js';
import type { Masking } from './masking.js';
import { isPairName, isPairValue, classifySecretKey } from './secret-names.js';

const STRING_RULES = new Set([
  'format',
  'pattern',
  'enum',
  'minLength',
  'maxLength',
  'uniqueItems',
]);

const URL_FORMAT = /^ur[il]/;

/**
 * Adapts an output schema to masked results: it drops hidden keys, and rules that `[REDACTED]`
 * breaks.
 */
export function maskSchema(
  schema: McpJsonSchema,
  masking: Masking,
  keys: readonly string[] = [],
  mayBeRedacted = false,
): McpJsonSchema {
  const inner = (node: unknown, key?: string, isSecret = false): unknown =>
    isRecord(node)
      ? maskSchema(node, masking, key ? [...keys, key] : keys, mayBeRedacted || isSecret)
      : node;
  const isShown = (key: string): boolean => !masking.hides([...keys, key]);

  const entries = Object.entries(schema).flatMap(([keyword, value]): [string, unknown][] => {
    if (mayBeRedacted && STRING_RULES.has(keyword)) return [];
    // A URL is redacted under any key, if it holds a password.
    if (masking.redactsSecrets && keyword === 'format' && URL_FORMAT.test(String(value))) return [];
    if (keyword === 'items') return [[keyword, inner(value)]];
    if (keyword === 'additionalProperties') return [[keyword, inner(value, ANY_KEY)]];
    if (keyword === 'anyOf') return [[keyword, (value as unknown[]).map((one) => inner(one))]];
    if (keyword === 'required') return [[keyword, (value as string[]).filter(isShown)]];
    if (keyword !== 'properties') return [[keyword, value]];

    const names = Object.keys(value as object);
    const isSecret = (key: string): boolean =>
      masking.redactsSecrets &&
      (classifySecretKey(key) !== undefined || (isPairValue(key) && names.some(isPairName)));
    const properties = Object.entries(value as object)
      .filter(([key]) => isShown(key))
      .map(([key, node]) => [key, inner(node, key, isSecret(key))]);
    return [[keyword, Object.fromEntries(properties)]];
  });
  return Object.fromEntries(entries);
}
