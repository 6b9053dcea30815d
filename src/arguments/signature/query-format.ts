import type { Type } from '@nestjs/common';
import { documentedProperties, type SwaggerOptions } from '../../nest/swagger.js';
import { unwrap } from '../../schema/dto/swagger.metadata.js';
import type { Field } from '../../schema/shape.js';
import type {
  FixedField,
  PathStep,
  QueryFormat,
  QueryStyle,
} from '../binding/binding.interface.js';
import { describeLongFixedList } from '../binding/misread-query.js';
import type { Parameter } from './handler.metadata.js';
import { readPipes } from './pipe-rules.js';
import { findQueryReaders, findSeparator, leavesJsonUnparsed } from './query-readers.js';
import type { PlaceShapes } from './read-places.js';
import type { SignatureContext } from './signature-context.js';

const SEPARATORS = new Map([
  ['form', ','],
  ['spaceDelimited', ' '],
  ['pipeDelimited', '|'],
]);

/** How each of a route's query parameters is written. */
export async function readQueryFormat(
  parameters: readonly Parameter[],
  shapes: PlaceShapes,
  fixed: readonly FixedField[],
  context: SignatureContext,
): Promise<QueryFormat> {
  const own = parameters.filter(({ place }) => place === 'query');
  const documented = context.documentedIn('query');
  const { queryParser, options } = context;
  const isNested = queryParser?.isNested;
  if (!shapes.has('query')) return { ...queryParser, style: options.queryStyle };

  const separators = new Map<string, string>();
  for (const { key, pipes } of own) {
    const separator = key && readPipes(pipes).separator;
    if (separator) separators.set(key, separator);
  }

  const styles = readSharedStyles(documented, shapes);
  // Swagger makes a parameter of each property of a class that stands for the whole query.
  const properties = [...own.filter(({ key }) => !key), ...documented.filter(({ name }) => !name)]
    .map(({ type }) => unwrap(type))
    .flatMap((type) => (typeof type === 'function' ? [...documentedProperties(type as Type)] : []))
    .map(([name, options]): SwaggerOptions => ({ ...options, name: options.name ?? name }));
  for (const options of [...properties, ...documented]) {
    const style = documentedStyle(options);
    if (style) styles.set(String(options.name), style);
  }
  for (const [name, { kind }] of isNested || options.queryStyle ? [] : styles) {
    if (kind !== 'brackets' || !own.some(({ key }) => key === name)) continue;
    context.warn(
      'flat-query-parser',
      `"${name}" has the style deepObject, which the app's query parser does not read, so ` +
        `@Query('${name}') gets nothing. Give the app a nested parser, or set \`queryStyle: 'json'\`.`,
    );
  }

  for (const field of findListFields(shapes, fixed)) {
    const readers = await findQueryReaders(field, own);
    const separator = readers.map(findSeparator).find(Boolean);
    if (separator) styles.set(field.name, { kind: 'joined', separator });
  }
  // A style that the app states is believed, since middleware or the handler may parse the text.
  const unstated = isNested || options.queryStyle ? [] : getQueryFields(shapes);
  const objects = unstated.filter(
    ({ name, shape }) => shape.type === 'object' && !styles.has(name),
  );
  const unparsed = await findUnparsed(objects, own, fixed, context);

  warnOfUnreadObjects(own, shapes, context);
  const format = { ...queryParser, style: options.queryStyle, separators, styles, unparsed };
  for (const field of fixed) {
    const longList = describeLongFixedList(field, field.value, format);
    if (longList) context.problems.push(longList);
  }
  return format;
}

/** The objects that would reach the handler as JSON text. A fixed value in one would be lost. */
async function findUnparsed(
  objects: readonly Field[],
  own: readonly Parameter[],
  fixed: readonly FixedField[],
  context: SignatureContext,
): Promise<Set<string>> {
  const unparsed = new Set<string>();
  for (const field of objects) {
    if (!(await findQueryReaders(field, own)).some(leavesJsonUnparsed)) continue;
    unparsed.add(field.name);
    const text =
      `"${field.name}" is an object, which the app's query parser does not read, so the handler gets ` +
      "JSON text. Give the app a nested parser, or set `queryStyle: 'json'` if your code parses it.";
    if (listQueryPaths(fixed).some(([first]) => first?.name === field.name))
      context.problems.push(`\`fixed\` would have no effect: ${text}`);
    else context.warn('flat-query-parser', text);
  }
  return unparsed;
}

const listQueryPaths = (fixed: readonly FixedField[]): (readonly PathStep[])[] =>
  fixed
    .flatMap(({ targets }) => targets.filter(({ place }) => place === 'query'))
    .map(({ path }) => path);

const getQueryFields = (shapes: PlaceShapes): readonly Field[] =>
  shapes.get('query')?.object?.content.fields ?? [];

/** The query's fields that are declared as lists, and the fixed ones, whose value may be one. */
function findListFields(shapes: PlaceShapes, fixed: readonly FixedField[]): { name: string }[] {
  const fields = getQueryFields(shapes);
  return [
    ...fields.filter(({ shape }) => shape.type === 'array'),
    ...listQueryPaths(fixed).flatMap((path) => (path.length === 1 ? path : [])),
  ];
}

/** The style of an `@ApiQuery()` that has no name holds for each field of the query. */
function readSharedStyles(
  documented: readonly SwaggerOptions[],
  shapes: PlaceShapes,
): Map<string, QueryStyle> {
  const style = documented.flatMap((one) => (!one.name && documentedStyle(one)) || []).at(-1);
  if (!style || style.kind === 'json') return new Map();
  const fields = getQueryFields(shapes).filter(
    ({ name, shape }) =>
      !documented.some((one) => one.name === name) &&
      // OpenAPI has `deepObject` only for objects, and only the other styles for plain lists.
      ((shape.items ?? shape).type === 'object') === (style.kind === 'brackets'),
  );
  return new Map(fields.map(({ name }) => [name, style]));
}

/** Warns when `@ApiQuery()` gives a class to one key. Apps often mean it for the whole query. */
function warnOfUnreadObjects(
  own: readonly Parameter[],
  shapes: PlaceShapes,
  { options, documentedIn, warn }: SignatureContext,
): void {
  const documented = documentedIn('query');
  const fields = getQueryFields(shapes);
  const takesWhole = own.some(({ key }) => !key) && !options.queryStyle && !options.query;
  for (const { name, property, shape } of takesWhole ? fields : []) {
    const isRead = property || own.some(({ key }) => key === name);
    const isClass = documented.some(
      (one) => one.name === name && typeof one.type === 'function' && !documentedStyle(one),
    );
    if (isRead || !isClass || shape.type !== 'object') continue;
    warn(
      'query-object',
      `@ApiQuery() names the object "${name}", which is sent under that key, and @Query() may never read it. ` +
        "Add `explode: true` if its fields are keys of their own, or else `style: 'deepObject'`.",
    );
  }
}

/** The style that Swagger states explicitly. With none, the app's parser is the better guide. */
function documentedStyle({ style, explode, content }: SwaggerOptions): QueryStyle | undefined {
  if (Object.keys(content ?? {}).some((type) => type.endsWith('json'))) return { kind: 'json' };
  if (style === 'deepObject') return { kind: 'brackets' };
  if (style === undefined && explode === undefined) return undefined;
  const name = typeof style === 'string' ? style : 'form';
  // Some libraries write `simple` for a query, and mean commas.
  const separator = SEPARATORS.get(name) ?? ',';
  return (explode ?? name === 'form') ? { kind: 'repeated' } : { kind: 'joined', separator };
}
