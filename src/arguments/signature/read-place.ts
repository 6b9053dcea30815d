import { toStandardSchema } from '../../interfaces/schema.interface.js';
import type { ValidationSettings } from '../../nest/pipes.js';
import type { SwaggerOptions } from '../../nest/swagger.js';
import { intersect, overlay } from '../../schema/combine-shapes.js';
import { inferInitialShape } from '../../schema/dto/design-type.js';
import { explainGap, RUN_TYPES } from '../../schema/dto/describe-gap.js';
import { readSwaggerShape } from '../../schema/dto/swagger.metadata.js';
import {
  createObjectShape,
  type Field,
  type ObjectContent,
  type Shape,
} from '../../schema/shape.js';
import { acceptsUndefined } from '../../schema/standard/read-standard-schema.js';
import { fillFromSource } from './fill-from-source.js';
import {
  listMetadataOwners,
  sharedPipes,
  type Parameter,
  type ParameterPlace,
} from './handler.metadata.js';
import { readPipes } from './pipe-rules.js';
import type { SignatureContext } from './signature-context.js';
import { spreadFields } from './spread-parameters.js';

const SWAGGER_PLACES = { params: 'path', query: 'query', body: 'body' };
const DECORATORS = { params: '@Param', query: '@Query', body: '@Body' };

interface WholePlace {
  readonly shape?: Shape;
  /** The one parameter that takes the whole place, unless Swagger or an option describes that. */
  readonly parameter?: Parameter | undefined;
}

/** The shape of one place in the request, or `undefined` when the handler does not read it. */
export async function readPlace(
  place: ParameterPlace,
  parameters: readonly Parameter[],
  context: SignatureContext,
): Promise<Shape | undefined> {
  const own = parameters.filter((parameter) => parameter.place === place);
  const documented = context.documentedIn(SWAGGER_PLACES[place]);
  const isGiven = context.options[context.route ? place : 'input'];
  if (own.length === 0 && documented.length === 0 && !isGiven) return undefined;
  const { shape: whole, parameter: sole } = await readWhole(place, own, documented, context);
  // `input` is all that a standalone tool is validated against.
  if (!context.route && context.options.input) return whole;
  const fill = (shape: Shape): Shape => (sole ? fillFromSource(shape, sole, context) : shape);
  const filled = whole && fill(whole);
  if (filled?.type && filled.type !== 'object') return withWarning(filled, place, context);
  // A body such as `Item | Item[]` is one argument, since its fields alone could not make a list.
  const mayBeList = place === 'body' && context.route && filled?.types?.includes('array');
  if (mayBeList && !context.options.inputJsonSchema) return filled;

  const content = whole?.object?.content;
  const fields = new Map(content?.fields.map((field) => [field.name, field]));
  const isDescribed = (name: string): boolean => !!context.options[place] && fields.has(name);
  const named = place === 'body' ? [] : documented.filter(({ name }) => name);
  let rest: Shape | undefined;
  for (const options of named) {
    const name = String(options.name);
    const known = fields.get(name);
    const shape = overlay(fromSwagger(options, context), known?.shape ?? {});
    const required = options.required !== false;
    const isKey = place !== 'query' || known || own.some(({ key }) => key === name);
    const spread = isKey ? undefined : spreadFields(options, shape, content);
    if (!spread) fields.set(name, { name, required, ...known, shape });
    for (const field of spread?.fields.filter((one) => !fields.has(one.name)) ?? []) {
      fields.set(field.name, { ...field, required: required && field.required });
    }
    rest ??= spread?.rest;
  }
  for (const parameter of own) {
    if (!parameter.key || isDescribed(parameter.key)) continue;
    const known = fields.get(parameter.key);
    fields.set(parameter.key, await readKeyed(parameter, parameter.key, known, context));
  }
  if (!whole && !rest && fields.size === 0) return undefined;

  const unknown = (): Partial<ObjectContent> => ({
    rest: {},
    isUnknown: !whole?.type,
    warning: named.length > 0 || whole?.type ? undefined : unknownShape(place, own, context),
  });
  const { type, object } = createObjectShape({
    rest,
    ...(whole && (content ?? unknown())),
    fields: [...fields.values()],
  });
  return fill({ type, object, description: whole?.description, union: whole?.union });
}

async function readWhole(
  place: ParameterPlace,
  parameters: readonly Parameter[],
  documented: readonly SwaggerOptions[],
  context: SignatureContext,
): Promise<WholePlace> {
  const { route, options } = context;
  if (route && options[place]) {
    return { shape: await read(options[place], [], `\`${place}\``, context) };
  }
  if (!route && options.input) {
    const { validation } = readPipes(sharedPipes(context));
    return { shape: await read(options.input, validation, '`input`', context) };
  }

  const unkeyed = parameters.filter(({ key }) => !key);
  let shapes: Shape[] = [];
  for (const parameter of unkeyed) {
    const { source, validation, shape } = readPipes(parameter.pipes);
    const label = `${DECORATORS[place]}()`;
    const declared = parameter.schema ?? source ?? parameter.type;
    shapes.push(overlay(await read(declared, validation, label, context), shape));
  }
  const described = documented
    .filter(({ name }) => !name)
    // @ApiBody() records String where it was given no type.
    .map((one) =>
      fromSwagger(
        { ...one, type: one.type === String && !one.isArray ? undefined : one.type },
        context,
      ),
    );
  if (shapes.length === 0 && !described.some(({ type }) => type)) return {};
  if (shapes.length > 1 && described.length === 0) {
    // Each parameter may read different keys, so use the source types only if all of them have one.
    const filled = shapes.map((shape, index) => fillFromSource(shape, unkeyed[index]!, context));
    if (filled.every(({ type }) => type)) shapes = filled;
  }

  const declared = shapes.length > 0 ? shapes.reduce(intersect) : {};
  const swagger = described.reduce(overlay, {});
  const isFromSwagger =
    swagger.object && !isOpaque(swagger) && (!declared.object || isOpaque(declared));
  return {
    shape: isOpaque(declared) && swagger.type ? swagger : overlay(swagger, declared),
    parameter: unkeyed.length === 1 && !isFromSwagger ? unkeyed[0] : undefined,
  };
}

async function readKeyed(
  parameter: Parameter,
  name: string,
  known: Field | undefined,
  context: SignatureContext,
): Promise<Field> {
  const { place, type, schema, pipes } = parameter;
  const facts = readPipes(pipes);
  const label = locate(place, name, context);
  const source = schema ?? facts.source ?? type;
  const standard = toStandardSchema(source);
  const typed = await read(source, facts.validation, label, context);
  // A class with no metadata is probably a pipe's result, such as an entity loaded by its id.
  const declared = place !== 'body' && !standard && isOpaque(typed) ? {} : typed;
  const isEnforced = standard ?? declared.object;
  const documented = known?.shape ?? {};
  const base = isEnforced ? overlay(documented, declared) : overlay(declared, documented);
  let shape = fillFromSource(overlay(base, facts.shape), parameter, context);
  if (!shape.type && !shape.types)
    shape = overlay(shape, inferInitialShape(shape.keywords?.default));

  if (shape.type === 'array' && !shape.items?.type && !shape.items?.types) {
    const fix = `${RUN_TYPES}, or add new ParseArrayPipe({ items: String }), with the right type.`;
    const items: Shape = place === 'body' ? {} : { type: 'string' };
    shape = { ...shape, items, warning: `the element type of ${label} is unknown. ${fix}` };
  } else if (!shape.type && !shape.types && !standard) {
    const fix = `${RUN_TYPES}, or give it a class or a primitive type, or a pipe such as ParseIntPipe.`;
    const warning =
      place === 'params'
        ? undefined
        : `the shape of ${label} is unknown, ${explainGap(type)}. ${fix}`;
    shape = { ...shape, type: place === 'body' ? undefined : 'string', warning };
  }

  const hasRequiredFields = declared.object?.content.fields.some((field) => field.required);
  const enforced = standard ? !acceptsUndefined(standard) : hasRequiredFields || undefined;
  const isDeclaredRequired = context.sourceTypes?.isRequired(parameter) ?? false;
  return Object.assign({}, known, {
    // A field that a pipe drops from another parameter's object still reaches this parameter.
    hidden: known?.hidden === 'dropped' ? undefined : known?.hidden,
    name,
    shape,
    required: facts.required ?? enforced ?? known?.required ?? isDeclaredRequired,
  });
}

async function read(
  source: unknown,
  pipes: readonly ValidationSettings[],
  label: string,
  { reader, options, problems }: SignatureContext,
): Promise<Shape> {
  try {
    return await reader.read(source, 'input', pipes);
  } catch (error) {
    if (!options.inputJsonSchema) {
      problems.push(
        `the schema of ${label} cannot be converted to JSON Schema (${(error as Error).message}). ` +
          'Change it, or give `inputJsonSchema` to publish in its place.',
      );
    }
    return {};
  }
}

/** Reads a Swagger type as unvalidated: no pipe checks a class that only Swagger names. */
function fromSwagger(options: SwaggerOptions, { reader, handler }: SignatureContext): Shape {
  return readSwaggerShape(options, reader.skippedClassReader(), listMetadataOwners(handler));
}

/** Whether this is a class with no metadata about its fields. */
function isOpaque({ object }: Shape): boolean {
  return !!object?.content.rest && !!object.content.warning;
}

/** Adds a warning to a place that is not an object, if it may not work. */
function withWarning(shape: Shape, place: ParameterPlace, context: SignatureContext): Shape {
  if (shape.type !== 'array' && place === 'body' && context.route) {
    const warning =
      `${locate(place, '', context)} is a bare ${shape.type}, which is sent as JSON, and most body ` +
      'parsers take only objects and arrays. Use a DTO class, set `consumes` if it is text, or give the parser `strict: false`.';
    return { ...shape, warning };
  }
  if (shape.type !== 'array' || shape.items) return shape;
  const warning =
    `the element type of ${locate(place, '', context)} is unknown. ` +
    `${RUN_TYPES}, add new ParseArrayPipe({ items: ItemDto }), or describe it with \`${place}: [ItemDto]\`.`;
  return { ...shape, warning };
}

function unknownShape(
  place: ParameterPlace,
  parameters: readonly Parameter[],
  context: SignatureContext,
): string {
  const cause = explainGap(parameters.find(({ key }) => !key)?.type);
  return (
    `the shape of ${locate(place, '', context)} is unknown, ${cause}, so any argument ` +
    `is accepted. ${RUN_TYPES}, use a DTO class, or describe it with \`${context.route ? place : 'input'}\`.`
  );
}

/** Names a parameter with its method, because identical warnings are logged only once. */
function locate(place: ParameterPlace, key: string, { handler }: SignatureContext): string {
  const owner = handler ? ` of ${handler.type.name}.${handler.methodName}` : '';
  return `${DECORATORS[place]}(${key && `'${key}'`})${owner}`;
}
