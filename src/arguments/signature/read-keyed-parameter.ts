import { toStandardSchema } from '../../interfaces/schema.interface.js';
import { overlay } from '../../schema/combine-shapes.js';
import { explainGap, RUN_TYPES } from '../../schema/dto/describe-gap.js';
import { inferInitialShape } from '../../schema/dto/design-type.js';
import type { Field, Shape } from '../../schema/shape.js';
import { acceptsUndefined } from '../../schema/standard/read-standard-schema.js';
import { isOpaque, readDeclared } from './declared-shapes.js';
import { fillFromSource } from './fill-from-source.js';
import type { Parameter } from './handler.metadata.js';
import { readPipes } from './pipe-rules.js';
import { nameParameter } from './place-warnings.js';
import type { SignatureContext } from './signature-context.js';

/** The field for a parameter such as `@Query('page')`. `known` is what other sources say of it. */
export async function readKeyedParameter(
  parameter: Parameter,
  name: string,
  known: Field | undefined,
  context: SignatureContext,
): Promise<Field> {
  const { place, type, schema, pipes } = parameter;
  const facts = readPipes(pipes);
  const label = nameParameter(place, name, context);
  const source = schema ?? facts.source ?? type;
  const standard = toStandardSchema(source);
  const typed = await readDeclared(source, facts.validation, label, context);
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
