import { isRecord } from '../../common/objects.js';
import type { McpJsonSchema } from '../../interfaces/schema.interface.js';

/** Patterns and formats are not checked on longer text. */
const MAX_TEXT_LENGTH = 256;
/** The most backtracking steps that a pattern may need for one text. */
const MAX_ATTEMPTS = 10_000;
/** `uniqueItems` compares each element with every other. */
const MAX_UNIQUE_ITEMS = 100;

/**
 * A copy of the schema in which a costly keyword skips any value that is too big to check quickly.
 */
export function withBoundChecks(schema: McpJsonSchema): McpJsonSchema {
  const { pattern, format, uniqueItems, ...node }: Record<string, unknown> = schema;
  const inner = (value: unknown): unknown => (isRecord(value) ? withBoundChecks(value) : value);
  for (const key of ['items', 'additionalProperties', 'else']) {
    if (key in node) node[key] = inner(node[key]);
  }
  if (isRecord(node.properties)) {
    const properties = Object.entries(node.properties);
    node.properties = Object.fromEntries(properties.map(([name, one]) => [name, inner(one)]));
  }

  const longer = (length: number): object => ({ type: 'string', minLength: length + 1 });
  const checks = [
    ...(Array.isArray(node.allOf) ? node.allOf.map(inner) : []),
    typeof pattern === 'string' && { if: longer(findSafeLength(pattern)), else: { pattern } },
    format && { if: longer(MAX_TEXT_LENGTH), else: { format } },
    uniqueItems && { if: { minItems: MAX_UNIQUE_ITEMS + 1 }, else: { uniqueItems } },
  ].filter(Boolean);
  return checks.length > 0 ? { ...node, allOf: checks } : node;
}

/**
 * Estimates the longest text on which a pattern cannot backtrack for long. Each repetition
 * multiplies the ways to split the text, and a repeated group does so exponentially.
 */
export function findSafeLength(pattern: string): number {
  const bare = pattern
    .replace(/\\.|\[(?:\\.|[^\\\]])*\]/gs, 'x')
    .replaceAll('(?', '(')
    .replace(/([*+?}])\?/g, '$1');
  const count = (tokens: RegExp): number => bare.match(tokens)?.length ?? 0;
  const choices = count(/[|?]/g);
  const isAnchored = bare.startsWith('^') && !bare.includes('|');
  const repetitions = count(/[*+]|\{\d+,/g) + (isAnchored ? 0 : 1);

  let attempts = 2 ** choices;
  let length = -1;
  const hasRepeatedGroup = /\)[*+{]/.test(bare);
  while (attempts <= MAX_ATTEMPTS && length < MAX_TEXT_LENGTH) {
    length++;
    // In a repeated group, every alternative can be tried again at every character.
    attempts *= hasRepeatedGroup
      ? 2 ** choices * (repetitions + 1)
      : (length + 1 + repetitions) / (length + 1);
  }
  return length;
}
