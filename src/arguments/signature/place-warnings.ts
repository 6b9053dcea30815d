import { explainGap, RUN_TYPES } from '../../schema/dto/describe-gap.js';
import type { Shape } from '../../schema/shape.js';
import type { Parameter, ParameterPlace } from './handler.metadata.js';
import type { SignatureContext } from './signature-context.js';

export const DECORATORS = { params: '@Param', query: '@Query', body: '@Body' };

/** Adds a warning to a place that is not an object, if it may not work. */
export function withWarning(shape: Shape, place: ParameterPlace, context: SignatureContext): Shape {
  if (shape.type !== 'array' && place === 'body' && context.route) {
    const warning =
      `${nameParameter(place, '', context)} is a bare ${shape.type}, which is sent as JSON, and most body ` +
      'parsers take only objects and arrays. Use a DTO class, set `consumes` if it is text, or give the parser `strict: false`.';
    return { ...shape, warning };
  }
  if (shape.type !== 'array' || shape.items) return shape;
  const warning =
    `the element type of ${nameParameter(place, '', context)} is unknown. ` +
    `${RUN_TYPES}, add new ParseArrayPipe({ items: ItemDto }), or describe it with \`${place}: [ItemDto]\`.`;
  return { ...shape, warning };
}

export function describeUnknownShape(
  place: ParameterPlace,
  parameters: readonly Parameter[],
  context: SignatureContext,
): string {
  const cause = explainGap(parameters.find(({ key }) => !key)?.type);
  return (
    `the shape of ${nameParameter(place, '', context)} is unknown, ${cause}, so any argument ` +
    `is accepted. ${RUN_TYPES}, use a DTO class, or describe it with \`${context.route ? place : 'input'}\`.`
  );
}

/** Names a parameter with its method, because identical warnings are logged only once. */
export function nameParameter(
  place: ParameterPlace,
  key: string,
  { handler }: SignatureContext,
): string {
  const owner = handler ? ` of ${handler.type.name}.${handler.methodName}` : '';
  return `${DECORATORS[place]}(${key && `'${key}'`})${owner}`;
}
