import type { Type } from '@nestjs/common';
import type { Direction, Shape } from '../shape.js';
import type { TransformContext } from './transformer.metadata.js';
import type { ValidatorOrigins } from './validator-origins.js';

/** Reads the shape of a class. */
export type ClassReader = (type: Type) => Shape;

/** A reader that also knows the classes that Swagger's `$ref`s name. */
export interface ModelReader extends ClassReader {
  /**
   * `owners` are the classes and methods around the `$ref`, whose `@ApiExtraModels()` come first.
   */
  findModel(ref: string, owners: readonly object[]): Type | undefined;
  readonly direction: Direction;
}

export interface DtoContext extends TransformContext {
  readonly origins: ValidatorOrigins;
  /** Whether the pipes skip this class, so that its validators do not run. */
  readonly isSkipped: boolean;
  /** Reads a nested class that the pipes validate too. */
  readonly readValidated: ModelReader;
  /** Reads a nested class that the pipes skip, as when `@ValidateNested()` is missing. */
  readonly readUnvalidated: ModelReader;
}
