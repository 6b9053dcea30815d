import { relative, sep } from 'node:path';
import type ts from 'typescript';
import {
  TYPES_FORMAT_VERSION,
  type HandlerTypes,
  type TypeSchema,
  type TypesFile,
} from '../../types/types-file.interface.js';
import type { Compiler } from './compiler.js';
import { readDocComment, readParamTag } from './doc-comments.js';
import { findControllers, type FoundHandler } from './find-controllers.js';
import type { ArgumentParameter } from './find-parameters.js';
import type { Gaps } from './gaps.js';
import { SchemaBuilder } from './schema-builder.js';

/** A parameter whose type could not be read, or only in part. */
export interface UnreadParameter {
  /** `Class.method`. */
  readonly handler: string;
  readonly parameter: string;
  /** `file:line`. */
  readonly location: string;
  readonly reason: string;
}

interface ReadParameter {
  readonly handler: string;
  readonly found: ArgumentParameter;
  readonly schema: TypeSchema;
  readonly gaps: Gaps;
}

function locate(node: ts.Node): string {
  const { fileName, text } = node.getSourceFile();
  const line = text.slice(0, node.getStart()).split('\n').length;
  return `${relative('.', fileName).replaceAll(sep, '/')}:${line}`;
}

const isAnyValue = ({ type, $ref, anyOf, enum: values }: TypeSchema): boolean =>
  !(type ?? $ref ?? anyOf ?? values);

/** The reason, if a parameter's type resolves but allows anything, as `any` does. */
function explainUntyped(
  { found, schema }: ReadParameter,
  definitions: TypesFile['definitions'],
): string[] {
  const { properties = {}, additionalProperties: rest } =
    definitions[schema.$ref?.split('/')[2] ?? ''] ?? schema;
  const isAnyObject = rest && isAnyValue(rest) && Object.keys(properties).length === 0;
  // The names of path parameters are known from the route's path.
  if (found.in === 'params' || !(isAnyValue(schema) || (isAnyObject && !found.key))) return [];
  if (found.convertedBy) {
    return [`${found.convertedBy} converts it, and its transform() does not declare what it takes`];
  }
  return [
    found.declaration.type ? `its type is ${found.declaration.type.getText()}` : 'it has no type',
  ];
}

/** The contents of `mcp.types.ts` for a project, and what is missing from them. */
export function readTypes(compiler: Compiler): { file: TypesFile; unread: UnreadParameter[] } {
  const builder = new SchemaBuilder(compiler);
  const read: ReadParameter[] = [];

  const readHandler = (controller: string, handler: FoundHandler): HandlerTypes => {
    const { method, verb, paths, declaration } = handler;
    const label = `${controller}.${method}`;
    const parameters = handler.parameters.map((found) => {
      const { index, key, optional } = found;
      const { schema, gaps } = builder.addParameter(found.type, `${label}.${key || found.in}`);
      read.push({ handler: label, found, schema, gaps });
      const description =
        readDocComment(found.declaration) ??
        readParamTag(declaration, found.declaration.name.getText());
      return { index, in: found.in, key, optional, schema: { ...schema, description } };
    });
    const description = readDocComment(declaration);
    return {
      method,
      verb,
      paths,
      description,
      parameterCount: declaration.parameters.length,
      parameters,
    };
  };
  const controllers = findControllers(compiler).map(({ name, paths, versions, handlers }) => ({
    name,
    paths,
    versions,
    handlers: handlers.map((handler) => readHandler(name, handler)),
  }));
  const definitions = builder.finish();

  const unread = read.flatMap((one) => {
    const { handler, found } = one;
    const gaps = one.gaps.explain();
    const reasons = gaps.length > 0 ? gaps : explainUntyped(one, definitions);
    return reasons.map((reason) => ({
      handler,
      parameter: found.label,
      location: locate(found.declaration),
      reason,
    }));
  });
  return { file: { formatVersion: TYPES_FORMAT_VERSION, controllers, definitions }, unread };
}
