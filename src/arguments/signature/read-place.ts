import { overlay } from '../../schema/combine-shapes.js';
import { createObjectShape, type ObjectContent, type Shape } from '../../schema/shape.js';
import { readDocumented } from './declared-shapes.js';
import { fillFromSource } from './fill-from-source.js';
import type { Parameter, ParameterPlace } from './handler.metadata.js';
import { describeUnknownShape, withWarning } from './place-warnings.js';
import { readKeyedParameter } from './read-keyed-parameter.js';
import { readWholePlace } from './read-whole-place.js';
import type { SignatureContext } from './signature-context.js';
import { spreadFields } from './spread-parameters.js';

const SWAGGER_PLACES = { params: 'path', query: 'query', body: 'body' };

/**
 * The shape of one place in the request, or `undefined` when the handler does not read it. It joins
 * what describes the whole place, Swagger's named parameters, and the handler's keyed ones.
 */
export async function readPlace(
  place: ParameterPlace,
  parameters: readonly Parameter[],
  context: SignatureContext,
): Promise<Shape | undefined> {
  const own = parameters.filter((parameter) => parameter.place === place);
  const documented = context.documentedIn(SWAGGER_PLACES[place]);
  const isGiven = context.options[context.route ? place : 'input'];
  if (own.length === 0 && documented.length === 0 && !isGiven) return undefined;
  const { shape: whole, parameter: sole } = await readWholePlace(place, own, documented, context);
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
    const shape = overlay(readDocumented(options, context), known?.shape ?? {});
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
    fields.set(parameter.key, await readKeyedParameter(parameter, parameter.key, known, context));
  }
  if (!whole && !rest && fields.size === 0) return undefined;

  const unknown = (): Partial<ObjectContent> => ({
    rest: {},
    isUnknown: !whole?.type,
    warning:
      named.length > 0 || whole?.type ? undefined : describeUnknownShape(place, own, context),
  });
  const { type, object } = createObjectShape({
    rest,
    ...(whole && (content ?? unknown())),
    fields: [...fields.values()],
  });
  return fill({ type, object, description: whole?.description, union: whole?.union });
}
