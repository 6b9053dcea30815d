import { documentedParameters, type SwaggerOptions } from '../../nest/swagger.js';
import type { QueryFormat, QueryStyle } from '../binding/binding.interface.js';
import { findAlwaysTrue } from './always-true.js';
import { ownersOf, type Parameter } from './handler.metadata.js';
import { readPipes } from './pipe-rules.js';
import type { PlaceShapes } from './read-places.js';
import type { SignatureContext } from './signature-context.js';

const SEPARATORS = new Map([
  ['form', ','],
  ['spaceDelimited', ' '],
  ['pipeDelimited', '|'],
]);

/** How each of a route's query parameters is written, and what the app then makes of it. */
export async function readQueryFormat(
  parameters: readonly Parameter[],
  shapes: PlaceShapes,
  context: SignatureContext,
): Promise<QueryFormat> {
  const own = parameters.filter(({ place }) => place === 'query');
  const separators = new Map<string, string>();
  for (const { key, pipes } of own) {
    const separator = key && readPipes(pipes).separator;
    if (separator) separators.set(key, separator);
  }

  const styles = new Map<string, QueryStyle>();
  for (const options of documentedParameters(ownersOf(context.handler), 'query')) {
    const style = documentedStyle(options);
    if (style) styles.set(String(options.name), style);
  }
  const { nestedQueries: isNested, options } = context;
  for (const [name, { kind }] of isNested || options.queryStyle ? [] : styles) {
    if (kind !== 'brackets' || !own.some(({ key }) => key === name)) continue;
    context.warn(
      'flat-query-parser',
      `"${name}" has the style deepObject, which the app's query parser does not read, so ` +
        `@Query('${name}') gets nothing. Give the app a nested parser, or set \`queryStyle: 'json'\`.`,
    );
  }

  const alwaysTrue = await findAlwaysTrue(own, shapes.get('query'), context);
  return { style: options.queryStyle, isNested, separators, styles, alwaysTrue };
}

/** Only what is spelled out counts: without it, the app's parser is the better guide. */
function documentedStyle({ style, explode, content }: SwaggerOptions): QueryStyle | undefined {
  if (Object.keys(content ?? {}).some((type) => type.endsWith('json'))) return { kind: 'json' };
  if (style === 'deepObject') return { kind: 'brackets' };
  if (style === undefined && explode === undefined) return undefined;
  const name = typeof style === 'string' ? style : 'form';
  // Some libraries write `simple` for a query, and mean commas.
  const separator = SEPARATORS.get(name) ?? ',';
  return (explode ?? name === 'form') ? { kind: 'repeated' } : { kind: 'joined', separator };
}
