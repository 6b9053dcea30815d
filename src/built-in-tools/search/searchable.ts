import { isRecord } from '../../common/objects.js';

/** What search reads of a tool. */
export interface Searchable {
  readonly name: string;
  readonly title?: string;
  readonly description?: string;
  /** The name of the method that runs it. */
  readonly handler?: string;
  readonly tags: readonly string[];
  /** The parts of the app that it belongs to. */
  readonly areas: readonly string[];
  readonly method?: string;
  readonly path?: string;
  readonly readOnlyHint: boolean;
  readonly inputSchema: object;
}

/** The names of a tool's arguments, and of the fields directly inside them. */
export function argumentNames(schema: unknown, depth = 2): string[] {
  if (depth === 0 || !isRecord(schema) || !isRecord(schema.properties)) return [];
  return Object.entries(schema.properties).flatMap(([name, inner]) => [
    name,
    ...argumentNames(inner, depth - 1),
  ]);
}
