import type { Type } from '@nestjs/common';
import type { Shape } from '../shape.js';
import type { TransformContext } from './transformer.metadata.js';

/** Reads the shape of a class. */
export type ClassReader = (type: Type) => Shape;

export interface DtoContext extends TransformContext {
  /** For a class that the pipes validate too. */
  readonly readValidated: ClassReader;
  /** For one that they do not enter, for want of `@ValidateNested()`. */
  readonly readUnvalidated: ClassReader;
}
