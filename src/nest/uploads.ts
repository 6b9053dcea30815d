import {
  FileTypeValidator,
  MaxFileSizeValidator,
  ParseFilePipe,
  type FileValidator,
} from '@nestjs/common';
import { INTERCEPTORS_METADATA } from '@nestjs/common/constants.js';

/** A form field in which an upload interceptor takes files. */
export interface InterceptedField {
  readonly name: string;
  readonly maxCount?: number;
}

/** `any` takes files in every field. `unnamed` takes them in a field that it does not tell. */
export type InterceptedFiles = readonly InterceptedField[] | 'any' | 'unnamed';

type Intercept = (context: object) => Promise<unknown>;

/** The files that Nest's upload interceptors take, if the class or method has one of them. */
export function interceptedFilesOf(owners: readonly object[]): InterceptedFiles | undefined {
  const interceptors: object[] = owners.flatMap(
    (owner) => Reflect.getMetadata(INTERCEPTORS_METADATA, owner) ?? [],
  );
  // Each keeps its fields in a closure, so it is run until it names them. Only Nest's own code may
  // run here, never the app's: hence the look at the source.
  for (const intercept of interceptors.flatMap(interceptMethodsOf)) {
    const source = Function.prototype.toString.call(intercept);
    if (/\bthis\.multer\.(single|array|fields|any|none)\(/.test(source))
      return askMulter(intercept);
    if (/\bprocessMultipart\)?\(req, spec\b/.test(source)) return askFastify(intercept);
    if (/\bprocessStream\)?\(req, fieldName\b/.test(source)) return 'unnamed';
  }
  return undefined;
}

/** Those of its base classes too, since an app may extend `FileInterceptor('file')`. */
function interceptMethodsOf(interceptor: object): Intercept[] {
  const methods: Intercept[] = [];
  let at: object | null = typeof interceptor === 'function' ? interceptor.prototype : interceptor;
  for (; at; at = Object.getPrototypeOf(at)) {
    const method: unknown = Object.getOwnPropertyDescriptor(at, 'intercept')?.value;
    if (typeof method === 'function') methods.push(method as Intercept);
  }
  return methods;
}

function stop(): never {
  throw new Error('The interceptor has named its fields.');
}

/** Runs `intercept` as far as it gets without waiting. */
function start(intercept: Intercept, self: object, request: object): void {
  const http = { getRequest: () => request, getResponse: () => ({}) };
  new Promise((resolve) => resolve(intercept.call(self, { switchToHttp: () => http }))).catch(
    () => {},
  );
}

function askMulter(intercept: Intercept): InterceptedFiles {
  let files: InterceptedFiles = 'unnamed';
  const found = (given: InterceptedFiles): never => {
    files = given;
    return stop();
  };
  const multer = {
    single: (name: string) => found([{ name, maxCount: 1 }]),
    array: (name: string, maxCount?: number) => found([{ name, maxCount }]),
    fields: found,
    any: () => found('any'),
    none: () => found([]),
  };
  start(intercept, { multer }, {});
  return files;
}

/**
 * Nest 12's parser for Fastify shows its fields only to a private Map, which it fills between
 * asking `isMultipart()` and setting `body`. Nothing else runs in between. `AnyFilesInterceptor`
 * fills in none, as `NoFilesInterceptor` does.
 */
function askFastify(intercept: Intercept): InterceptedFiles {
  const original = Object.getOwnPropertyDescriptor(Map.prototype, 'set')!;
  const fields: InterceptedField[] = [];
  let isComplete = false;
  const record = (name: string, count: number): void => {
    fields.push({ name, maxCount: Number.isFinite(count) ? count : undefined });
  };
  const restore = (): void => void Reflect.defineProperty(Map.prototype, 'set', original);
  const request = {
    isMultipart: () => Reflect.defineProperty(Map.prototype, 'set', { value: record }),
    set body(_value: unknown) {
      restore();
      isComplete = true;
      stop();
    },
  };
  try {
    start(intercept, {}, request);
  } finally {
    restore();
  }
  return isComplete ? fields : 'unnamed';
}

/** What a `ParseFilePipe` asks of a file. */
export interface FileRules {
  readonly isRequired?: boolean;
  /** A file must be smaller than this. */
  readonly maxSize?: number;
  readonly fileType?: string | RegExp;
}

export function fileRulesOf(pipes: readonly object[]): FileRules {
  const pipe = pipes
    .map((one) => (one === ParseFilePipe ? new ParseFilePipe() : one))
    .find((one) => one instanceof ParseFilePipe);
  if (!pipe) return {};
  const optionsOf = (
    type: abstract new (options: never) => FileValidator,
  ): FileRules | undefined => {
    const validator = pipe.getValidators().find((one) => one instanceof type);
    return validator && Reflect.get(validator, 'validationOptions');
  };
  return {
    isRequired: Reflect.get(pipe, 'fileIsRequired'),
    maxSize: optionsOf(MaxFileSizeValidator)?.maxSize,
    fileType: optionsOf(FileTypeValidator)?.fileType,
  };
}
