import type { Tool as ToolListing } from '@modelcontextprotocol/server';
import { ArgumentError } from '../common/argument.error.js';
import { isRecord } from '../common/is-record.js';
import type { Arguments } from '../invocation/call.js';
import { clip } from '../results/budget/cut-text.js';
import { fromText } from './from-text.js';

/** One argument of a built-in tool. */
export interface Parameter<Value> {
  readonly schema: object;
  readonly isRequired?: boolean;
  /** Completes "It must be ...". */
  readonly expected: string;
  /** `undefined` for a value that will not do. */
  read(sent: unknown): Value | undefined;
}

type Parameters = Readonly<Record<string, Parameter<unknown>>>;
export type ValuesOf<P extends Parameters> = {
  [Name in keyof P]?: ReturnType<P[Name]['read']>;
};

const MAX_NAMED = 5;
const MAX_NAME_LENGTH = 64;

export const inputSchemaOf = (parameters: Parameters): ToolListing['inputSchema'] => ({
  type: 'object',
  properties: Object.fromEntries(
    Object.entries(parameters).map(([name, { schema }]) => [name, schema as Record<string, never>]),
  ),
  required: Object.keys(parameters).filter((name) => parameters[name]!.isRequired),
});

/** Models send these for an argument that they do not mean to set. */
const isUnset = (sent: unknown): boolean => sent === undefined || sent === null || sent === '';

/** Throws an `ArgumentError` that names every problem. `hint` follows an unknown argument. */
export function readArguments<P extends Parameters>(
  parameters: P,
  args: Arguments,
  hint = '',
): ValuesOf<P> {
  const problems: string[] = [];
  const values: Record<string, unknown> = {};
  for (const [name, parameter] of Object.entries(parameters)) {
    if (isUnset(args[name])) {
      if (parameter.isRequired) problems.push(`"${name}" is required.`);
      continue;
    }
    values[name] = parameter.read(args[name]);
    if (values[name] === undefined) problems.push(`"${name}" must be ${parameter.expected}.`);
  }
  const unknown = Object.keys(args).filter((name) => !Object.hasOwn(parameters, name));
  if (unknown.length > 0) {
    const named = unknown.slice(0, MAX_NAMED).map((name) => `"${clip(name, MAX_NAME_LENGTH)}"`);
    const valid = Object.keys(parameters).join(', ');
    problems.push(`Unknown: ${named.join(', ')}. The arguments are ${valid}. ${hint}`.trim());
  }
  if (problems.length > 0) throw new ArgumentError(problems);
  return values as ValuesOf<P>;
}

/** A whole number, also as text. */
export function readCount(sent: unknown): number | undefined {
  const value = typeof sent === 'string' && /^\s*\d+\s*$/.test(sent) ? Number(sent) : sent;
  return Number.isSafeInteger(value) && (value as number) >= 0 ? (value as number) : undefined;
}

export function readObject(sent: unknown): Arguments | undefined {
  const value = fromText(sent);
  return isRecord(value) ? value : undefined;
}
