import { overlay } from '../../schema/combine-shapes.js';
import { readSwaggerShape } from '../../schema/dto/swagger.metadata.js';
import { createObjectShape, type Field, type Shape } from '../../schema/shape.js';
import type { Place } from '../binding/binding.interface.js';
import type { Parameter } from './handler.metadata.js';
import { readPlace } from './read-place.js';
import type { SignatureContext } from './signature-context.js';

/** The shape of each place in a request that a tool's arguments go to. */
export type PlaceShapes = Map<Place, Shape>;

export async function readPlaces(
  parameters: readonly Parameter[],
  context: SignatureContext,
): Promise<PlaceShapes> {
  const shapes: PlaceShapes = new Map();
  const add = (place: Place, shape: Shape | undefined): void => {
    if (shape) shapes.set(place, shape);
  };
  if (context.route) {
    add('params', pathShape(await readPlace('params', parameters, context), context));
    add('query', queryShape(await readPlace('query', parameters, context), context));
  }
  add('body', await readPlace('body', parameters, context));
  if (context.route) add('headers', headersShape(context));
  return shapes;
}

/** Marks a field as sent in text form, which cannot express null. */
function asText(field: Field): Field {
  const { shape } = field;
  const text = shape.nullable ? { ...shape, nullable: false } : shape;
  return Object.assign({}, field, { textual: true, shape: text });
}

/** The path decides which parameters there are; the handler only adds their types. */
function pathShape(declared: Shape | undefined, context: SignatureContext): Shape | undefined {
  const variables = context.route?.pathParameters ?? [];
  const known = declared?.object?.content.fields ?? [];
  for (const { name } of context.options.params ? known : []) {
    if (variables.some((variable) => variable.name === name)) continue;
    context.problems.push(`\`params\` describes "${name}", which is not in the path. Remove it.`);
  }
  const fields = variables.map(({ name, optional, wildcard }) => {
    const { shape = {}, property } = known.find((field) => field.name === name) ?? {};
    const isScalar = shape.type && shape.type !== 'array' && shape.type !== 'object';
    const text: Shape = { type: 'string', description: shape.description };
    const notes = wildcard ? ['May hold several segments, joined by "/".'] : undefined;
    return asText({
      name,
      property,
      required: !optional,
      shape: overlay(isScalar ? shape : text, { notes }),
    });
  });
  return fields.length > 0 ? createObjectShape({ fields }) : undefined;
}

function queryShape(declared: Shape | undefined, context: SignatureContext): Shape | undefined {
  if (!declared) return undefined;
  if (declared.type !== 'object' && context.options.query) {
    context.problems.push('`query` does not describe an object. Give it one field for each key.');
  }
  const content = declared.object?.content ?? { fields: [], rest: {} };
  return createObjectShape({ ...content, fields: content.fields.map(asText) });
}

function headersShape({ options, documentedIn, reader }: SignatureContext): Shape | undefined {
  if (!options.headers?.length) return undefined;
  const documented = documentedIn('header');
  const fields = options.headers.map((name) => {
    const swagger = documented.find((one) => String(one.name).toLowerCase() === name.toLowerCase());
    const described = readSwaggerShape(swagger ?? {}, reader.classReader('input'), []);
    // Never required, since the caller may send the header itself.
    return asText({ name, required: false, shape: overlay({ type: 'string' }, described) });
  });
  return createObjectShape({ fields });
}
