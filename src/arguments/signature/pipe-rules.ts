import * as nest from '@nestjs/common';
import {
  DefaultValuePipe,
  ParseArrayPipe,
  ParseBoolPipe,
  ParseEnumPipe,
  ParseFloatPipe,
  ParseIntPipe,
  ParseUUIDPipe,
  ValidationPipe,
  type Type,
} from '@nestjs/common';
import { toStandardSchema } from '../../interfaces/schema.interface.js';
import {
  appliesDefaultAlone,
  passesOnConverted,
  readPipeState,
  type PipeState,
  type ValidationSettings,
} from '../../nest/pipes.js';
import { overlay } from '../../schema/combine-shapes.js';
import { oneOfEnum, type Shape } from '../../schema/shape.js';

/** What a parameter's pipes reveal about its value. */
export interface PipeFacts {
  shape: Shape;
  /** `undefined` if no pipe decides it. */
  required?: boolean;
  /** What a pipe validates against in place of the parameter's type. */
  source?: unknown;
  validation: ValidationSettings[];
  /** The separator at which `ParseArrayPipe` splits a single string. */
  separator?: string;
  /** One of the pipes is the app's own, and may do anything to the value. */
  hasCustomPipe?: boolean;
}

const uuidVersion = (version = ''): string[] =>
  /^\d$/.test(version) ? [`Version ${version}.`] : [];

// Nest 10 has no such pipe, so importing it by name would fail.
const { ParseDatePipe = class {} } = nest as { ParseDatePipe?: Type };

const PARSERS: readonly (readonly [Type, (pipe: PipeState) => Shape])[] = [
  [ParseIntPipe, () => ({ type: 'integer' })],
  [ParseFloatPipe, () => ({ type: 'number' })],
  [ParseBoolPipe, () => ({ type: 'boolean' })],
  [ParseDatePipe, () => ({ type: 'string', keywords: { format: 'date-time' } })],
  [ParseEnumPipe, ({ enumType = {} }) => oneOfEnum(enumType)],
  [ParseArrayPipe, () => ({ type: 'array' })],
  [
    ParseUUIDPipe,
    ({ options }) => ({
      type: 'string',
      keywords: { format: 'uuid' },
      notes: uuidVersion(options?.version),
    }),
  ],
];

/** Reads pipes, given as classes or instances, in the order in which they run. */
export function readPipes(pipes: readonly object[]): PipeFacts {
  const facts: PipeFacts = { shape: {}, validation: [] };
  for (const pipe of pipes) {
    const instance: unknown = typeof pipe === 'function' ? pipe.prototype : pipe;
    const is = (type: Type): boolean => pipe === type || instance instanceof type;
    const parser = is(ValidationPipe) ? undefined : PARSERS.find(([type]) => is(type))?.[1];

    if (parser) {
      const state = readPipeState(pipe);
      const { options = {} } = state;
      facts.shape = overlay(facts.shape, parser(state));
      const hasDefault =
        options.default && is(ParseDatePipe) && appliesDefaultAlone(ParseDatePipe as Type);
      facts.required ??= !options.optional && !hasDefault;
      if (!is(ParseArrayPipe)) continue;
      facts.separator = options.separator ?? ',';
      if (options.items) facts.source = [options.items];
      // The app's ValidationPipe skips arrays; this pipe has one of its own for the elements.
      facts.validation = [readSettings(options, options.transformOptions)];
    } else if (is(DefaultValuePipe)) {
      facts.shape = overlay(facts.shape, {
        keywords: { default: readPipeState(pipe).defaultValue },
      });
      facts.required ??= false;
    } else if (is(ValidationPipe)) {
      const { validatorOptions = {}, transformOptions, expectedType } = readPipeState(pipe);
      // A pipe that passes on the original value removes no keys from it.
      const transform =
        transformOptions && !passesOnConverted(pipe)
          ? { ...transformOptions, excludePrefixes: undefined, version: undefined }
          : transformOptions;
      facts.validation.push(readSettings(validatorOptions, transform));
      facts.source = expectedType ?? facts.source;
    } else {
      // Such as `new ZodValidationPipe(schema)`, from nestjs-zod or from Nest's manual.
      const schema: unknown =
        typeof pipe === 'object' && Object.values(pipe).find(toStandardSchema);
      if (schema) facts.source = schema;
      else facts.hasCustomPipe = true;
    }
  }
  return facts;
}

/** Keeps only the settings that change a shape, because the result is part of a cache key. */
function readSettings(
  options: ValidationSettings,
  transform: ValidationSettings['transformOptions'],
): ValidationSettings {
  return {
    groups: options.groups,
    always: options.always,
    strictGroups: options.strictGroups,
    skipMissingProperties: options.skipMissingProperties,
    skipUndefinedProperties: options.skipUndefinedProperties,
    skipNullProperties: options.skipNullProperties,
    whitelist: options.whitelist,
    forbidNonWhitelisted: options.forbidNonWhitelisted,
    transformOptions: transform,
  };
}
