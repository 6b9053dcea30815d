import type { Type } from '@nestjs/common';
import { documentedProperties, type SwaggerOptions } from '../../nest/swagger.js';
import {
  readFileRules,
  findInterceptedFiles,
  type FileRules,
  type InterceptedField,
} from '../../nest/uploads.js';
import { readSwaggerShape } from '../../schema/dto/swagger.metadata.js';
import type { Field, Shape } from '../../schema/shape.js';
import { listMetadataOwners } from '../signature/handler.metadata.js';
import type { SignatureContext } from '../signature/signature-context.js';

/** A form field that takes files. */
export interface FileField extends FileRules {
  readonly name: string;
  readonly isList: boolean;
  readonly isRequired: boolean;
  /** Absent if no limit is declared. */
  readonly maxCount?: number;
  readonly description?: string;
}

export interface FoundFiles {
  readonly fields: readonly FileField[];
  /** The handler has `@UploadedFile()` or `@UploadedFiles()`. */
  readonly isTakenByParameter: boolean;
  readonly hasInterceptor: boolean;
}

export const isBinary = (shape: Shape): boolean =>
  (shape.items ?? shape).keywords?.format === 'binary';

/** The route's file fields, from its interceptor, the `files` option or Swagger. */
export function findFileFields(
  isMultipart: boolean,

  context: SignatureContext,
): FoundFiles {
  const { options, handler, handlerParameters, problems } = context;
  const parameter = handlerParameters.find(({ kind }) => kind === 'file' || kind === 'files');
  const intercepted = findInterceptedFiles(listMetadataOwners(handler));
  const signs = { isTakenByParameter: !!parameter, hasInterceptor: !!intercepted };
  if (!parameter && !intercepted && !isMultipart && !options.files) return { fields: [], ...signs };

  const documented = documentedFiles(context);
  const takesSeveral = parameter?.kind === 'files';
  const given = (options.files ?? []).map((one) => (typeof one === 'string' ? { name: one } : one));
  const named = typeof intercepted === 'object' ? intercepted : [];
  for (const { name } of named.length > 0 ? given : []) {
    if (named.some((one) => one.name === name)) continue;
    const valid = named.map((one) => one.name).join(', ');
    problems.push(
      `\`files\` names "${name}", but its interceptor takes ${valid}. Remove \`files\`.`,
    );
  }
  const names =
    [
      named.map(({ name }) => name),
      given.map(({ name }) => name),
      [...documented.keys()],
      intercepted === 'any' ? ['files'] : [],
    ].find((list) => list.length > 0) ?? [];
  if (names.length === 0 && parameter) {
    problems.push(
      "it takes a file, and neither its interceptor nor Swagger names the form field. Name it, as in `files: ['file']`, or `files: [{ name: 'photos', maxCount: 8 }]` for several.",
    );
  }

  const rules = readFileRules(parameter?.pipes ?? []);
  const fields = [...new Set(names)].map((name): FileField => {
    const own: InterceptedField | undefined =
      named.find((one) => one.name === name) ??
      given.find((one) => one.name === name && 'maxCount' in one);
    const field = documented.get(name);
    const isList = own
      ? own.maxCount !== 1
      : field
        ? field.shape.type === 'array'
        : takesSeveral || intercepted === 'any';
    return {
      ...rules,
      name,
      isList,
      maxCount: own?.maxCount ?? (field && !isList ? 1 : undefined),
      // With several fields, the pipe requires a file in only one of them.
      isRequired: (names.length === 1 ? rules.isRequired : undefined) ?? !!field?.required,
      description: field?.shape.description,
    };
  });
  return { fields, ...signs };
}

/** The fields that Swagger calls binary, in `@ApiBody()` or in the DTO of `@Body()`. */
function documentedFiles(context: SignatureContext): Map<string, Field> {
  const { handler, handlerParameters, documentedIn, reader } = context;
  const owners = listMetadataOwners(handler);
  const dtos = handlerParameters
    .filter(({ kind, key }) => kind === 'body' && !key)
    .map(({ type }) => ({ type }));
  const fields = [...dtos, ...documentedIn('body')].flatMap((body) => {
    const { object } = readSwaggerShape(body, reader.classReader('input'), owners);
    const all = object?.content.fields ?? [];
    return all.filter(({ name, shape }) => isBinary(shape) || hasTypeFile(body, name));
  });
  return new Map(fields.map((one) => [one.name, one]));
}

/** Detects OpenAPI 2's `type: 'file'`, which apps still write and `Shape` cannot express. */
function hasTypeFile({ type, schema }: SwaggerOptions, name: string): boolean {
  const { properties } = (schema ?? {}) as { properties?: Record<string, SwaggerOptions> };
  const own =
    properties?.[name] ??
    (typeof type === 'function' ? documentedProperties(type as Type).get(name) : undefined);
  return ((own?.items as SwaggerOptions | undefined) ?? own)?.type === 'file';
}
