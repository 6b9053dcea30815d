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

/** A subclass that is given as a class sets its options in its constructor. */
export function stateOf(pipe: object): PipeState {
  if (typeof pipe !== 'function') return pipe;
  if (pipe.length > 0) return {};
  try {
    return new (pipe as Type<PipeState>)();
  } catch {
    return {};
  }
}

/** Whether `ParseDatePipe` uses its `default` without `optional: true`, which Nest 11 does not. */
export function appliesDefaultAlone(datePipe: Type<PipeTransform>): boolean {
  try {
    new datePipe({ default: () => new Date() }).transform(undefined, { type: 'query' });
    return true;
  } catch {
    return false;
  }
}

/** The same pipe, but handing on the instance that it validated, which has the class's defaults. */
export const transforming = (pipe: ValidationPipe): PipeTransform =>
  Object.create(pipe, { isTransformEnabled: { value: true } });

export const dropsDefaults = (pipe: unknown): boolean =>
  pipe === ValidationPipe ||
  (pipe instanceof ValidationPipe && !Reflect.get(pipe, 'isTransformEnabled'));

/** Whether the handler gets the values as class-transformer converted them, and not as they came. */
export function passesOnConverted(pipe: object): boolean {
  const state: PipeState & { isTransformEnabled?: boolean } = stateOf(pipe);
  // Given any option for class-validator, the pipe makes a plain object of its converted copy.
  return !!state.isTransformEnabled || Object.keys(state.validatorOptions ?? {}).length > 1;
}

/** The classes of the global pipes that Nest makes anew for each request. */
export const scopedPipesOf = (config: ApplicationConfig): unknown[] =>
  config.getGlobalRequestPipes().map(({ metatype }) => metatype);
