import type { SwaggerOptions } from '../../nest/swagger.js';
import { intersect, overlay } from '../../schema/combine-shapes.js';
import type { Shape } from '../../schema/shape.js';
import { isOpaque, readDeclared, readDocumented } from './declared-shapes.js';
import { fillFromSource } from './fill-from-source.js';
import { sharedPipes, type Parameter, type ParameterPlace } from './handler.metadata.js';
import { readPipes } from './pipe-rules.js';
import { DECORATORS } from './place-warnings.js';
import type { SignatureContext } from './signature-context.js';

interface WholePlace {
  readonly shape?: Shape;
  /** The one parameter that takes the whole place, unless Swagger or an option describes that. */
  readonly parameter?: Parameter | undefined;
}

/** Reads what describes a whole place: a tool option, a parameter with no key, or Swagger. */
export async function readWholePlace(
  place: ParameterPlace,
  parameters: readonly Parameter[],
  documented: readonly SwaggerOptions[],
  context: SignatureContext,
): Promise<WholePlace> {
  const { route, options } = context;
  if (route && options[place]) {
    return { shape: await readDeclared(options[place], [], `\`${place}\``, context) };
  }
  if (!route && options.input) {
    const { validation } = readPipes(sharedPipes(context));
    return { shape: await readDeclared(options.input, validation, '`input`', context) };
  }

  const unkeyed = parameters.filter(({ key }) => !key);
  let shapes: Shape[] = [];
  for (const parameter of unkeyed) {
    const { source, validation, shape } = readPipes(parameter.pipes);
    const label = `${DECORATORS[place]}()`;
    const declared = parameter.schema ?? source ?? parameter.type;
    shapes.push(overlay(await readDeclared(declared, validation, label, context), shape));
  }
  const described = documented
    .filter(({ name }) => !name)
    // @ApiBody() records String where it was given no type.
    .map((one) =>
      readDocumented(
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
