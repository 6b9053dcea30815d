import type { Direction } from '../shape.js';

/**
 * Which value a schema is read for. A route's result is `unparsed`: it is compared with its
 * `output` schema, but does not pass through it.
 */
export type Reading = Direction | 'unparsed';

/** What one schema library needs beyond the Standard JSON Schema interface. */
export interface Converter {
  /** Whether the schema accepts `undefined`, told without running it. */
  isOptional(schema: object): boolean;
  /** `standard` calls the schema's own converter with options for its library. */
  convert(schema: object, reading: Reading, standard: (options?: object) => unknown): unknown;
}
