import { isZod3, type StandardSchema } from '../../interfaces/schema.interface.js';
import { readJsonSchema } from '../json/read-json-schema.js';
import type { Direction, Shape } from '../shape.js';
import { arktypeConverter } from './arktype.converter.js';
import type { Converter, Reading } from './converter.interface.js';
import { readZod3 } from './read-zod3.js';
import { valibotConverter } from './valibot.converter.js';
import { zodConverter } from './zod.converter.js';
import { isOptionalInZod3 } from './zod3-optional.js';
import type { Zod3Schema } from './zod3.interface.js';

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
export async function readStandardSchema(schema: StandardSchema, reading: Reading): Promise<Shape> {
  const direction = reading === 'input' ? 'input' : 'output';
  if (isZod3<Zod3Schema>(schema)) return readZod3(schema, direction);
  const { vendor, jsonSchema } = schema['~standard'] as StandardJsonSchema & { vendor: string };
  const standard = (libraryOptions?: object): unknown => {
    if (!jsonSchema) throw new Error(`this ${vendor} schema does not offer Standard JSON Schema`);
    return jsonSchema[direction]({ target: 'draft-2020-12', libraryOptions });
  };
  const converter = CONVERTERS.get(vendor);
  const json = await (converter?.convert(schema, reading, standard) ?? standard());
  // Only Zod's JSON Schema tells an object that removes unknown keys from one that keeps them.
  return readJsonSchema(json, { strips: vendor === 'zod' });
}

export function acceptsUndefined(schema: StandardSchema): boolean {
  if (isZod3<Zod3Schema>(schema)) return isOptionalInZod3(schema, 'input');
  return CONVERTERS.get(schema['~standard'].vendor)?.isOptional(schema) ?? false;
}
