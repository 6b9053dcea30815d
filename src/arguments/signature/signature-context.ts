import type { Type } from '@nestjs/common';
import type { HandlerParameter } from '../../nest/handler-parameters.js';
import type { SwaggerOptions } from '../../nest/swagger.js';
import { createValidatorFactory } from '../../schema/json/json-validator.js';
import { ShapeReader } from '../../schema/shape-reader.js';
import type { SignatureSource, SourceTypes } from '../signature.interface.js';

/** Work that the tools of one boot share. */
export interface SignatureCache {
  reader(): Promise<ShapeReader>;
  readonly validatorFor: ReturnType<typeof createValidatorFactory>;
  /** Warnings already given, so that a DTO that many tools use is reported once. */
  readonly warned: Set<string>;
}

/** `controllers` are the whole app's, any of which may declare the model that a `$ref` names. */
export function createSignatureCache(
  controllers: () => readonly Type[] = () => [],
): SignatureCache {
  let reader: Promise<ShapeReader> | undefined;
  return {
    reader: () => (reader ??= ShapeReader.create(controllers)),
    validatorFor: createValidatorFactory(),
    warned: new Set(),
  };
}

/** The state shared by the steps that build one signature. All steps run, to find every problem. */
export interface SignatureContext extends SignatureSource {
  readonly cache: SignatureCache;
  readonly reader: ShapeReader;
  /** All the decorated parameters of the handler. */
  readonly handlerParameters: readonly HandlerParameter[];
  /** The options of Swagger's decorators for one place, named as OpenAPI's `in` names it. */
  documentedIn(this: void, place: string): SwaggerOptions[];
  readonly sourceTypes: SourceTypes | undefined;
  readonly problems: string[];
  /** `kind` is a short code that warnings with the same fix share, such as `schema-gap`. */
  warn(this: void, kind: string, text: string): void;
}
