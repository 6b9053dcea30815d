import {
  FileTypeValidator,
  MaxFileSizeValidator,
  ParseFilePipe,
  type FileValidator,
  type Type,
} from '@nestjs/common';
import { INTERCEPTORS_METADATA, SELF_DECLARED_DEPS_METADATA } from '@nestjs/common/constants.js';
import { classChain, RANDOM_NAME } from '../common/classes.js';
import { isRecord } from '../common/objects.js';
import { readHandlerParameters } from './handler-parameters.js';

/** A form field in which an upload interceptor takes files. */
export interface InterceptedField {
  readonly name: string;
  readonly maxCount?: number;
}

/** `any` accepts files in every field. `unnamed` means that we cannot learn the field's name. */
export type InterceptedFiles = readonly InterceptedField[] | 'any' | 'unnamed';

type Intercept = (context: object) => Promise<unknown>;

// The tokens under which Nest's upload interceptors inject their module's options.
const MULTER_OPTIONS = 'MULTER_MODULE_OPTIONS';
const FASTIFY_MULTIPART_OPTIONS = 'MULTIPART_MODULE_OPTIONS';

/** Finds the file fields of Nest's upload interceptor, if the class or method has one. */
export function findInterceptedFiles(owners: readonly object[]): InterceptedFiles | undefined {
  const interceptors: object[] = owners.flatMap(
    (owner) => Reflect.getMetadata(INTERCEPTORS_METADATA, owner) ?? [],
  );
  for (const interceptor of interceptors) {
    // An app may extend `FileInterceptor('file')`, so look for Nest's mixin among the base classes.
    const type = typeof interceptor === 'function' ? interceptor : interceptor.constructor;
    const made = classChain(type as Type).filter(isMixin);
    const multer = made.find((one) => injects(one, MULTER_OPTIONS));
    if (multer) return probeMulterFields(multer.prototype.intercept);
    // On Fastify the fields cannot be read, so they must come from Swagger or the `files` option.
    if (made.some((one) => injects(one, FASTIFY_MULTIPART_OPTIONS))) return 'unnamed';
  }
  return undefined;
}

const isMixin = (type: Type): boolean => RANDOM_NAME.test(type.name);

function injects(type: Type, token: string): boolean {
  const dependencies: { param: unknown }[] =
    Reflect.getOwnMetadata(SELF_DECLARED_DEPS_METADATA, type) ?? [];
  return dependencies.some(({ param }) => param === token);
}

/**
 * The interceptor keeps its fields in a closure. To learn them, run it with a mock multer that
 * records its arguments and throws.
 */
function probeMulterFields(intercept: Intercept): InterceptedFiles {
  let files: InterceptedFiles = 'unnamed';
  const found = (given: InterceptedFiles): never => {
    files = given;
    throw new Error('The interceptor has named its fields.');
  };
  const multer = {
    single: (name: string) => found([{ name, maxCount: 1 }]),
    array: (name: string, maxCount?: number) => found([{ name, maxCount }]),
    fields: found,
    any: () => found('any'),
    none: () => found([]),
  };
  const http = { getRequest: () => ({}), getResponse: () => ({}) };
  const run = async (): Promise<unknown> =>
    intercept.call({ multer }, { switchToHttp: () => http });
  run().catch(() => {});
  return files;
}

/** The files that an upload interceptor left on the adapter's request. */
export function listKeptFiles(request: unknown): { originalname?: string }[] {
  const { file, files } = request as { file?: unknown; files?: unknown };
  return [file, isRecord(files) ? Object.values(files) : files].flat(2).filter(Boolean) as object[];
}

/** Whether some method of the controller has `@UploadedFile()` or `@UploadedFiles()`. */
export const takesUploadedFiles = (controller: Type): boolean =>
  classChain(controller)
    .flatMap(({ prototype }) => Object.getOwnPropertyNames(prototype))
    .flatMap((name) => readHandlerParameters(controller, name))
    .some(({ kind }) => kind === 'file' || kind === 'files');

/** The rules of a `ParseFilePipe`. */
export interface FileRules {
  readonly isRequired?: boolean;
  /** A file must be smaller than this. */
  readonly maxSize?: number;
  readonly fileType?: string | RegExp;
}

export function readFileRules(pipes: readonly object[]): FileRules {
  const pipe = pipes
    .map((one) => (one === ParseFilePipe ? new ParseFilePipe() : one))
    .find((one) => one instanceof ParseFilePipe);
  if (!pipe) return {};
  const readOptions = (
    type: abstract new (options: never) => FileValidator,
  ): FileRules | undefined => {
    const validator = pipe.getValidators().find((one) => one instanceof type);
    return validator && Reflect.get(validator, 'validationOptions');
  };
  return {
    isRequired: Reflect.get(pipe, 'fileIsRequired'),
    maxSize: readOptions(MaxFileSizeValidator)?.maxSize,
    fileType: readOptions(FileTypeValidator)?.fileType,
  };
}
