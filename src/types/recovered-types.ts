import type { Type } from '@nestjs/common';
import type { SourceTypes, SourceTypesLookup } from '../arguments/signature.interface.js';
import { isRecord } from '../common/objects.js';
import { readHandlerParameters } from '../nest/handler-parameters.js';
import { countParameters, readPaths, readVerb } from '../nest/metadata.js';
import { serverError, type Settings } from '../options/settings.js';
import { readJsonSchema, type NodeReader } from '../schema/json/read-json-schema.js';
import { allows, createObjectShape, type Shape } from '../schema/shape.js';
import { ShapeFiller } from './fill-shape.js';
import { agreesWithSource, matchControllers } from './match-controllers.js';
import {
  TYPES_FORMAT_VERSION,
  type ControllerTypes,
  type HandlerTypes,
  type ParameterTypes,
  type TypeSchema,
  type TypesFile,
} from './types-file.interface.js';

const STALE =
  'its entry in `types` no longer fits its route, and is ignored. Run `nestjs-mcp types` again.';
const AMBIGUOUS =
  'several controllers in `types` have the same name, path, version and methods as its own, so none is used. Rename one, and run `nestjs-mcp types` again.';

const readEnumNames: NodeReader = ({ enum: values = [], enumNames: names }: TypeSchema) =>
  names && { labels: new Map(values.map((value, index) => [value, names[index]!])) };

function checkFile({ id, types }: Settings): TypesFile {
  const file = types as Partial<TypesFile>;
  if (file.formatVersion !== TYPES_FORMAT_VERSION) {
    throw serverError(id, [
      `\`types\` has format version ${file.formatVersion}, and this package reads ${TYPES_FORMAT_VERSION}. Run \`nestjs-mcp types\` again.`,
    ]);
  }
  const isHandler = (one: unknown): boolean => isRecord(one) && Array.isArray(one.parameters);
  const isController = (one: unknown): boolean =>
    isRecord(one) && Array.isArray(one.handlers) && one.handlers.every(isHandler);
  if (!Array.isArray(file.controllers) || !file.controllers.every(isController)) {
    throw serverError(id, ['`types` is not as `nestjs-mcp types` wrote it. Run that again.']);
  }
  return file as TypesFile;
}

/** False if the route's verb, path or parameters have changed since the file was written. */
function fitsRoute(entry: HandlerTypes, type: Type): boolean {
  const { method, verb, paths, parameterCount, parameters } = entry;
  const handler: object = type.prototype[method];
  const actual = readHandlerParameters(type, method);
  return (
    (!verb || verb === readVerb(handler)) &&
    agreesWithSource(paths, readPaths(handler)) &&
    (countParameters(type, method) ?? parameterCount) === parameterCount &&
    parameters.every(({ index, in: place, key }) =>
      actual.some(
        (one) =>
          one.index === index && one.kind === place && (key ?? one.key ?? '') === (one.key ?? ''),
      ),
    )
  );
}

/** The shape of a parameter that has no key, and so takes the whole body, query or path. */
function asWholePlace(declared: Shape, place: string): Shape {
  const { object, union, description } = declared;
  if (!object || (place === 'body' && allows(declared, 'array')))
    return { ...declared, nullable: false };
  const { fields, rest } = object.content;
  // `Record<string, unknown>` adds nothing to what is known at run time.
  if (fields.length === 0 && !rest?.type && !rest?.types) return {};
  if (place === 'body') return { type: 'object', object, union, description };
  // Apps seldom mark the fields of a query as optional, though a URL may leave out any of them.
  return createObjectShape({
    fields: fields.map((field) => ({ ...field, required: false })),
    rest,
  });
}

/** Reads all the file's schemas as one, so that tools which share a type share its shape. */
function readShapes({ controllers, definitions }: TypesFile): Map<ParameterTypes, Shape> {
  const parameters = controllers
    .flatMap(({ handlers }) => handlers)
    .flatMap((handler) => handler.parameters);
  const properties = Object.fromEntries(parameters.map(({ schema }, index) => [index, schema]));
  const { object } = readJsonSchema({ properties, definitions }, { dialect: readEnumNames });
  return new Map(
    object!.content.fields.map(({ name, shape }) => [parameters[Number(name)]!, shape]),
  );
}

function createSourceTypesReader(file: TypesFile): (entry: HandlerTypes) => SourceTypes {
  const shapes = readShapes(file);
  const [addingNulls, keepingNulls] = [new ShapeFiller(true), new ShapeFiller(false)];

  return ({ description, parameters }) => ({
    description,
    isRequired: ({ index, place }) =>
      place === 'body' && parameters.some((one) => one.index === index && !one.optional),
    fill(known, { index, key, place }, { nullable }) {
      const parameter = parameters.find((one) => one.index === index);
      const declared = parameter && shapes.get(parameter);
      if (!declared) return known;
      const filler = nullable === undefined ? addingNulls : keepingNulls;
      if (!key) return filler.fill(known, asWholePlace(declared, place));
      const shape = filler.fill(known, declared);
      // Without `strict`, the run-time type of `string | null` is just `String`.
      return declared.nullable && nullable === undefined ? { ...shape, nullable: true } : shape;
    },
  });
}

/** Finds each handler's entry in a server's `types`. Throws if that is not a file that it can read. */
export function readRecoveredTypes(
  settings: Settings,
  appControllers: readonly Type[],
): SourceTypesLookup {
  const file = checkFile(settings);
  const toSourceTypes = createSourceTypesReader(file);
  const matches = new Map<Type, ControllerTypes[]>();

  return (type, methodName, warn) => {
    const controllers =
      matches.get(type) ?? matchControllers(file.controllers, type, appControllers);
    matches.set(type, controllers);
    const findEntries = (among: readonly ControllerTypes[]): HandlerTypes[] =>
      among.flatMap(({ handlers }) => handlers.filter(({ method }) => method === methodName));

    const fitting = findEntries(controllers).filter((entry) => fitsRoute(entry, type));
    const distinct = new Set(fitting.map((entry) => JSON.stringify(entry)));
    if (distinct.size === 1) return toSourceTypes(fitting[0]!);

    const sameName = file.controllers.filter(({ name }) => name === type.name);
    const hasEntry = findEntries(controllers.length > 0 ? controllers : sameName).length > 0;
    if (hasEntry) warn('stale-types', distinct.size > 1 ? AMBIGUOUS : STALE);
    return undefined;
  };
}
