import type { Direction } from '../shape.js';

/**
 * Which value a schema is read for. A route's result is `unparsed`: it is checked against its
 * `output` schema, but not transformed by it.
 */
export type Reading = Direction | 'unparsed';

/** What one schema library needs beyond the Standard JSON Schema interface. */
export interface Converter {
  /** Whether the schema accepts `undefined`, determined without running it. */
  isOptional(schema: object): boolean;
  /** `standard` calls the schema's own converter with options for its library. */
  convert(schema: object, reading: Reading, standard: (options?: object) => unknown): unknown;
}
