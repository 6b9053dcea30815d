import type { StandardSchema } from '../../interfaces/schema.interface.js';
import { readJsonSchema } from '../json/read-json-schema.js';
import type { Direction, Shape } from '../shape.js';
import { arktypeConverter } from './arktype.converter.js';
import type { Converter } from './converter.interface.js';
import { valibotConverter } from './valibot.converter.js';
import { zodConverter } from './zod.converter.js';

interface StandardJsonSchema {
  readonly jsonSchema?: Record<
    Direction,
    (options: { target: string; libraryOptions?: object }) => unknown
  >;
}

const CONVERTERS: ReadonlyMap<string, Converter> = new Map([
  ['arktype', arktypeConverter],
  ['valibot', valibotConverter],
  ['zod', zodConverter],
]);

/** Rejects, with the library's reason, when the schema has no JSON form. */
export async function readStandardSchema(
  schema: StandardSchema,
  direction: Direction,
): Promise<Shape> {
  const { vendor, jsonSchema } = schema['~standard'] as StandardJsonSchema & { vendor: string };
  const standard = (libraryOptions?: object): unknown => {
    if (!jsonSchema) throw new Error(`this ${vendor} schema does not offer Standard JSON Schema`);
    return jsonSchema[direction]({ target: 'draft-2020-12', libraryOptions });
  };
  const converter = CONVERTERS.get(vendor);
  const json = await (converter?.convert(schema, direction, standard) ?? standard());
  // Valibot's JSON Schema is the same for an object that keeps other keys, so only Zod's tells.
  return readJsonSchema(json, undefined, vendor === 'zod');
}

export function acceptsUndefined(schema: StandardSchema): boolean {
  return CONVERTERS.get(schema['~standard'].vendor)?.isOptional(schema) ?? false;
}
