import { BadRequestException, ValidationPipe, type PipeTransform, type Type } from '@nestjs/common';
import { findPeer } from '../common/load-peer.js';
import {
  parseWithZod,
  toStandardSchema,
  type McpSchema,
  type StandardIssue,
  type StandardResult,
  type StandardSchema,
  type ZodParser,
} from '../interfaces/schema.interface.js';
import { readValidators } from './dto/validator.metadata.js';

export function describeIssue({ path = [], message }: StandardIssue): string {
  const keys = Array.from(path, (part) => String(typeof part === 'object' ? part.key : part));
  return keys.length > 0 ? `${keys.join('.')}: ${message}` : message;
}

const isZod = (schema: StandardSchema): schema is StandardSchema & ZodParser =>
  schema['~standard'].vendor === 'zod' && 'safeParseAsync' in schema;

/** Runs a Standard Schema. Anything that it throws is a server error, even an `HttpException`. */
export async function runSchema(
  schema: StandardSchema,
  value: unknown,
): Promise<StandardResult<unknown>> {
  try {
    // Zod's `validate` tries a synchronous parse first, which would run an async refinement twice.
    if (!isZod(schema)) return await schema['~standard'].validate(value);
    return await parseWithZod(schema, value);
  } catch (cause) {
    throw new Error(`A schema threw while validating: ${String(cause)}`, { cause });
  }
}

/**
 * Gives the validated value, or rejects with a `BadRequestException`. A DTO class is checked by
 * `pipe`, or else by a `ValidationPipe` of our own.
 */
export async function validate(
  source: McpSchema,
  value: unknown,
  pipe?: PipeTransform,
): Promise<unknown> {
  const schema = toStandardSchema(source);
  if (schema) {
    const result = await runSchema(schema, value);
    if (result.issues) throw new BadRequestException(Array.from(result.issues, describeIssue));
    return result.value;
  }
  // Without class-validator a class has no rules, and ValidationPipe would end the process.
  if (!pipe && !(await canValidateClasses())) return value;
  const validator = pipe ?? new ValidationPipe({ transform: true, forbidUnknownValues: false });
  return validator.transform(value, { type: 'body', metatype: source as Type });
}

async function canValidateClasses(): Promise<boolean> {
  const both = () => Promise.all([import('class-validator'), import('class-transformer')]);
  return (await findPeer(both)) !== undefined;
}

/** Whether class-validator has any rule for this class. */
export async function hasClassRules(type: Type): Promise<boolean> {
  return readValidators(type).length > 0 && canValidateClasses();
}
