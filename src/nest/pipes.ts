import { ValidationPipe, type PipeTransform, type Type } from '@nestjs/common';
import type { ApplicationConfig } from '@nestjs/core';

/** The options of one `ValidationPipe` that change what it accepts. */
export interface ValidationSettings {
  readonly groups?: readonly string[];
  readonly always?: boolean;
  readonly strictGroups?: boolean;
  readonly skipMissingProperties?: boolean;
  readonly skipUndefinedProperties?: boolean;
  readonly skipNullProperties?: boolean;
  readonly whitelist?: boolean;
  readonly forbidNonWhitelisted?: boolean;
  readonly transformOptions?: {
    readonly groups?: readonly string[];
    readonly strategy?: string;
    readonly excludeExtraneousValues?: boolean;
    readonly exposeDefaultValues?: boolean;
    readonly exposeUnsetFields?: boolean;
    readonly ignoreDecorators?: boolean;
    readonly enableImplicitConversion?: boolean;
    readonly excludePrefixes?: readonly string[];
    readonly version?: number;
  };
}

/** The fields in which Nest's pipes keep their options. */
export interface PipeState {
  readonly options?: ValidationSettings & {
    readonly optional?: boolean;
    readonly default?: unknown;
    readonly version?: string;
    readonly items?: Type;
    readonly separator?: string;
  };
  readonly enumType?: object;
  readonly defaultValue?: unknown;
  readonly expectedType?: Type;
  readonly validatorOptions?: ValidationSettings;
  readonly transformOptions?: ValidationSettings['transformOptions'];
}

/**
 * Reads a pipe's options. A pipe given as a class is instantiated, as its constructor sets them.
 */
export function readPipeState(pipe: object): PipeState {
  if (typeof pipe !== 'function') return pipe;
  if (pipe.length > 0) return {};
  try {
    return new (pipe as Type<PipeState>)();
  } catch {
    return {};
  }
}

/** Whether `ParseDatePipe` applies its `default` without `optional: true`. Nest 11 does not. */
export function appliesDefaultAlone(datePipe: Type<PipeTransform>): boolean {
  try {
    new datePipe({ default: () => new Date() }).transform(undefined, { type: 'query' });
    return true;
  } catch {
    return false;
  }
}

/** The same pipe with `transform: true`, so that the handler gets the DTO class's defaults. */
export const enableTransform = (pipe: ValidationPipe): PipeTransform =>
  Object.create(pipe, { isTransformEnabled: { value: true } });

export const dropsDefaults = (pipe: unknown): boolean =>
  pipe === ValidationPipe ||
  (pipe instanceof ValidationPipe && !Reflect.get(pipe, 'isTransformEnabled'));

/** Whether the handler gets the values that class-transformer converted, not the raw ones. */
export function passesOnConverted(pipe: object): boolean {
  const state: PipeState & { isTransformEnabled?: boolean } = readPipeState(pipe);
  // With any class-validator option, the pipe returns its converted copy as a plain object.
  return !!state.isTransformEnabled || Object.keys(state.validatorOptions ?? {}).length > 1;
}

/** The classes of the request-scoped global pipes. */
export const listScopedPipes = (config: ApplicationConfig): unknown[] =>
  config.getGlobalRequestPipes().map(({ metatype }) => metatype);
