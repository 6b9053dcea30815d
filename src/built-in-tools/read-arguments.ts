import type { Tool as ToolListing } from '@modelcontextprotocol/server';
import { Failure } from '../common/failure.js';
import { isRecord } from '../common/objects.js';
import { clip } from '../common/text.js';
import type { Arguments } from '../invocation/call.js';
import { parseSentJson } from '../json/exact-numbers.js';

/** One argument of a built-in tool. */
export interface BuiltInParameter<Value> {
  readonly schema: object;
  readonly isRequired?: boolean;
  /** Completes "It must be ...". */
  readonly expected: string;
  /** Returns `undefined` for an invalid value. */
  read(sent: unknown): Value | undefined;
}

type Parameters = Readonly<Record<string, BuiltInParameter<unknown>>>;
export type ParameterValues<P extends Parameters> = {
  [Name in keyof P]?: ReturnType<P[Name]['read']>;
};

const MAX_NAMED = 5;
const MAX_NAME_LENGTH = 64;

export const toInputSchema = (parameters: Parameters): ToolListing['inputSchema'] => ({
  type: 'object',
  properties: Object.fromEntries(
    Object.entries(parameters).map(([name, { schema }]) => [name, schema as Record<string, never>]),
  ),
  required: Object.keys(parameters).filter((name) => parameters[name]!.isRequired),
});

/** Models send these for an argument that they do not mean to set. */
const isUnset = (sent: unknown): boolean => sent === undefined || sent === null || sent === '';

/** Throws a `Failure` that names every problem. `hint` is added if an argument is unknown. */
export function readArguments<P extends Parameters>(
  parameters: P,
  args: Arguments,
  hint = '',
): ParameterValues<P> {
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
  if (problems.length > 0) throw Failure.invalidArguments(problems);
  return values as ParameterValues<P>;
}

/** A whole number, 0 or more, which may have been sent as a string. */
export function readCount(sent: unknown): number | undefined {
  const value = typeof sent === 'string' && /^\s*\d+\s*$/.test(sent) ? Number(sent) : sent;
  return Number.isSafeInteger(value) && (value as number) >= 0 ? (value as number) : undefined;
}

export function readObject(sent: unknown): Arguments | undefined {
  const value = fromText(sent);
  return isRecord(value) ? value : undefined;
}

/** Hosts send objects and lists as JSON text. Any other value is left as it is. */
export function fromText(sent: unknown): unknown {
  if (typeof sent !== 'string' || !/^\s*[[{]/.test(sent)) return sent;
  try {
    return parseSentJson(sent);
  } catch {
    return sent;
  }
}
