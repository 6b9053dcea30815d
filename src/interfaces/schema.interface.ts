import type { Type } from '@nestjs/common';

/** A JSON Schema, as plain data. */
export type McpJsonSchema = Readonly<Record<string, unknown>>;

/** One problem that a Standard Schema found. */
export interface StandardIssue {
  readonly message: string;
  readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[] | undefined;
}

export type StandardResult<Output> =
  | { readonly value: Output; readonly issues?: undefined }
  | { readonly issues: readonly StandardIssue[] };

/** The part of https://standardschema.dev that Zod, Valibot and ArkType schemas share. */
export interface StandardSchema<Input = unknown, Output = Input> {
  readonly '~standard': {
    readonly version: 1;
    readonly vendor: string;
    readonly validate: (value: unknown) => StandardResult<Output> | Promise<StandardResult<Output>>;
    readonly types?: { readonly input: Input; readonly output: Output } | undefined;
  };
}

/** A DTO class or a Standard Schema. */
export type McpSchema = Type | StandardSchema;

/** A DTO class, `[Dto]` for a list, or a Standard Schema. */
export type McpOutputSchema = McpSchema | readonly [Type];

/** Returns `source` as a Standard Schema, if it is one, a nestjs-zod DTO or a Zod 3 schema. */
export function toStandardSchema(source: unknown): StandardSchema | undefined {
  const isZodDto = typeof source === 'function' && 'isZodDto' in source && 'schema' in source;
  const schema = isZodDto && !isStandardSchema(source) ? source.schema : source;
  if (isStandardSchema(schema)) return schema;
  if (!isZod3<ZodParser>(schema)) return undefined;
  // Zod became a Standard Schema in 3.24.
  const validate = (value: unknown) => parseWithZod(schema, value);
  return Object.create(schema, { '~standard': { value: { version: 1, vendor: 'zod', validate } } });
}

export interface ZodParser {
  safeParseAsync(value: unknown): Promise<{ data?: unknown; error?: { issues: StandardIssue[] } }>;
}

export async function parseWithZod(
  schema: ZodParser,
  value: unknown,
): Promise<StandardResult<unknown>> {
  const { data, error } = await schema.safeParseAsync(value);
  return error ? { issues: error.issues } : { value: data };
}

export function isZod3<Schema>(source: unknown): source is Schema {
  const { _def, safeParseAsync } = (source ?? {}) as {
    _def?: { typeName?: unknown };
    safeParseAsync?: unknown;
  };
  return typeof _def?.typeName === 'string' && typeof safeParseAsync === 'function';
}

function isStandardSchema(source: unknown): source is StandardSchema {
  // An ArkType schema is a function.
  if (typeof source !== 'function' && typeof source !== 'object') return false;
  return typeof (source as Partial<StandardSchema> | null)?.['~standard']?.validate === 'function';
}
