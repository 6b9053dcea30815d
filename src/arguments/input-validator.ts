import { BadRequestException, ValidationPipe, type Type } from '@nestjs/common';
import type { ApplicationConfig } from '@nestjs/core';
import { ConfigurationError } from '../common/configuration.error.js';
import { omitUndefined, isRecord } from '../common/objects.js';
import { toStandardSchema, type McpSchema } from '../interfaces/schema.interface.js';
import { readHandlerParameters } from '../nest/handler-parameters.js';
import { readDeclaredPipes } from '../nest/metadata.js';
import { dropsDefaults, listScopedPipes, enableTransform } from '../nest/pipes.js';
import type { Route } from '../nest/routes.js';
import { hasClassRules, validate } from '../schema/validate.js';

/** `findProblems` checks the agent's arguments against the published schema. */
export type InputValidator = (
  body: unknown,
  findProblems: () => Promise<string[]>,
) => Promise<unknown>;

const getClass = (pipe: unknown): Type =>
  (typeof pipe === 'function' ? pipe : pipe?.constructor) as Type;
const isValidationPipe = (pipe: unknown): boolean =>
  getClass(pipe) === ValidationPipe || getClass(pipe)?.prototype instanceof ValidationPipe;

const withDefaults = (type: Type, value: unknown): unknown =>
  isRecord(value) ? { ...omitUndefined<object>(new type()), ...value } : value;

// Matched by name: Nest 11 has no StandardSchemaValidationPipe, and we do not depend on nestjs-zod.
function descendsFrom(pipe: unknown, name: RegExp): boolean {
  for (let type = getClass(pipe); type; type = Object.getPrototypeOf(type)) {
    if (name.test(type.name)) return true;
  }
  return false;
}

/** Validates what the app's pipes will not, so that a standalone handler's input is checked once. */
export async function createInputValidator(
  route: Route,
  input: McpSchema | undefined,
  config: ApplicationConfig,
): Promise<InputValidator | undefined> {
  const parameters = readHandlerParameters(route.type, route.methodName);
  const bodies = parameters.filter(({ kind }) => kind === 'body');
  if (bodies.length === 0 && (route.handler as () => void).length > parameters.length) {
    throw new ConfigurationError([
      'it has a parameter with no decorator, which would be undefined. Take the arguments with @Body(), and the context with @McpCtx().',
    ]);
  }
  const shared: unknown[] = [
    ...config.getGlobalPipes(),
    ...listScopedPipes(config),
    ...[route.type, route.handler].flatMap(readDeclaredPipes),
  ];

  const steps: { key: string | undefined; run: (value: unknown) => unknown }[] = [];
  let hasUncheckedPart = false;
  const whole = bodies.find(({ key }) => key === undefined);
  const isOwnInput = input !== undefined && input !== (whole?.schema ?? whole?.type);
  const parts = isOwnInput
    ? [{ key: undefined, type: input, pipes: whole?.pipes ?? [], schema: undefined }]
    : bodies;

  for (const { key, type, schema, pipes: own } of parts) {
    const pipes = [...shared, ...own];
    const source = (schema ?? type) as McpSchema | undefined;
    if (source && toStandardSchema(source)) {
      const itsPipe = schema ? /^StandardSchemaValidationPipe$/ : /ZodValidationPipe$/;
      if (isOwnInput || !pipes.some((pipe) => descendsFrom(pipe, itsPipe)))
        steps.push({ key, run: (value) => validate(source, value) });
    } else if (source && (await hasClassRules(source as Type))) {
      const theirs = pipes.filter(isValidationPipe);
      if (isOwnInput || theirs.length === 0) {
        // The app's pipe knows nothing of `input`, so it is called from here.
        const instance = theirs.find((one) => one instanceof ValidationPipe);
        const pipe = instance && enableTransform(instance);
        steps.push({ key, run: (value) => validate(source, value, pipe) });
      } else if (theirs.every(dropsDefaults)) {
        steps.push({ key, run: (value) => withDefaults(source as Type, value) });
      }
    } else {
      hasUncheckedPart = true;
    }
  }
  if (steps.length === 0 && !hasUncheckedPart) return undefined;

  return async (body, findProblems) => {
    const problems = hasUncheckedPart ? await findProblems() : [];
    if (problems.length > 0) throw new BadRequestException(problems);
    let value = body;
    for (const { key, run } of steps) {
      const fields = value as Record<string, unknown>;
      if (key === undefined) value = await run(value ?? {});
      else fields[key] = await run(fields[key]);
    }
    return value;
  };
}
