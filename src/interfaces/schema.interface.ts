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

/** The Standard Schema that `source` is, or that a nestjs-zod DTO holds. */
export function standardSchemaOf(source: unknown): StandardSchema | undefined {
  if (isStandardSchema(source)) return source;
  const isZodDto = typeof source === 'function' && 'isZodDto' in source && 'schema' in source;
  return isZodDto && isStandardSchema(source.schema) ? source.schema : undefined;
}

function isStandardSchema(source: unknown): source is StandardSchema {
  // An ArkType schema is a function.
  if (typeof source !== 'function' && typeof source !== 'object') return false;
  return typeof (source as Partial<StandardSchema> | null)?.['~standard']?.validate === 'function';
}
