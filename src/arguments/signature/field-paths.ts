import { portableName } from '../../schema/argument-names.js';
import {
  allows,
  createObjectShape,
  type Field,
  type ObjectContent,
  type Shape,
} from '../../schema/shape.js';
import type { Place } from '../binding/binding.interface.js';
import { splitSteps } from '../binding/reserved-paths.js';
import type { PlaceShapes } from './read-places.js';

/** One key in the path to a field. In an object of unknown shape it has only a name. */
export interface FieldStep {
  readonly name: string;
  readonly field?: Field;
}

/** A field that an option names. */
export interface Match {
  readonly place: Place;
  readonly steps: readonly FieldStep[];
}

/** The fields of a value. Those of a list are the fields of its elements. */
export function getContent(shape: Shape): ObjectContent | undefined {
  if (shape.type === 'array') return getContent(shape.items ?? {});
  if (shape.object) return shape.object.content;
  if (allows(shape, 'object')) return { fields: [], rest: {} };
  return allows(shape, 'array') ? getContent(shape.items ?? {}) : undefined;
}

export function mapContent(shape: Shape, change: (content: ObjectContent) => ObjectContent): Shape {
  if (shape.type === 'array') return { ...shape, items: mapContent(shape.items ?? {}, change) };
  const content = allows(shape, 'object') && getContent(shape);
  // A union of several types stays one.
  const items = shape.types?.includes('array')
    ? mapContent(shape.items ?? {}, change)
    : shape.items;
  const variants = shape.union?.variants.map((variant) => mapContent(variant, change));
  const union = shape.union && variants && { ...shape.union, variants };
  if (!content) return { ...shape, items };
  const { type, object } = createObjectShape(change(content));
  return Object.assign({}, shape, { type: shape.types ? undefined : type, object, items, union });
}

export function listSpellings({ name, field }: FieldStep): string[] {
  return [name, field?.property ?? name, portableName(name)];
}

/**
 * Finds the fields that `path` or `place.path` names, in any spelling. If none is declared, it
 * matches in the places that accept any key.
 */
export function findMatches(given: string, shapes: PlaceShapes): Match[] {
  const [, prefix, rest = ''] = /^(params|query|body|headers)\.(.+)$/.exec(given) ?? [];
  const matches = [...shapes].flatMap(([place, shape]) => {
    const fold = (text: string): string => (place === 'headers' ? text.toLowerCase() : text);
    // A body may have a field that is called `query`.
    const find = (path: string): FieldStep[] | undefined => {
      const steps = resolve(shape, path, fold);
      // To a query parser `a.b` is one key, unless the route declares an `a` that holds a `b`.
      return place === 'query' && steps && !steps[0]?.field ? [{ name: path }] : steps;
    };
    const asWritten = find(given);
    const isDeclared = asWritten?.[0]?.field !== undefined;
    const inPlace = prefix === place ? find(rest) : undefined;
    const candidates = !prefix || (isDeclared && !inPlace?.[0]?.field) ? asWritten : inPlace;
    return candidates ? [{ place, steps: candidates }] : [];
  });
  const known = matches.filter(({ steps }) => steps[0]?.field);
  return known.length > 0 ? known : matches;
}

/** The steps that `path` stands for. A field's own name may hold dots or brackets. */
export function resolve(
  shape: Shape,
  path: string,
  fold = (text: string): string => text,
): FieldStep[] | undefined {
  const content = getContent(shape);
  const declared = content?.fields.map((field): FieldStep => ({ name: field.name, field })) ?? [];
  const whole = declared.find((step) => listSpellings(step).map(fold).includes(fold(path)));
  if (whole) return [whole];

  let isBelowDeclared = false;
  for (const step of declared) {
    const head = listSpellings(step).find(
      (one) => path.startsWith(one) && /[.[]/.test(path[one.length] ?? ''),
    );
    if (head === undefined) continue;
    isBelowDeclared ||= path[head.length] === '.';
    const inner = resolve(step.field!.shape, splitSteps(path.slice(head.length)).join('.'));
    if (inner) return [step, ...inner];
  }
  if (!content?.rest || isBelowDeclared) return undefined;
  // A key with brackets stays one key, as a query has it.
  const [name = '', ...others] = path.includes('[') ? [path] : path.split('.');
  if (name === '' || name === '__proto__') return undefined;
  const inner = others.length > 0 ? resolve(content.rest, others.join('.')) : [];
  return inner && [{ name }, ...inner];
}

/** A copy of the shape in which the field at the end of `steps` is changed, or added if need be. */
export function withField(
  shape: Shape,
  [step, ...below]: readonly FieldStep[],
  change: (field: Field) => Field,
): Shape {
  if (!step) return shape;
  const changed = (field: Field): Field =>
    below.length > 0 ? { ...field, shape: withField(field.shape, below, change) } : change(field);
  return mapContent(shape, (content) => {
    const { fields, rest } = content;
    const isNew = !step.field && rest && !fields.some(({ name }) => name === step.name);
    const all = isNew ? [...fields, { name: step.name, required: false, shape: rest }] : fields;
    return { ...content, fields: all.map((one) => (one.name === step.name ? changed(one) : one)) };
  });
}

export function noSuchField(option: string, path: string, shapes: PlaceShapes): string {
  const parent = path.replace(/\.[^.]*$/, '');
  const holders = parent === path ? [] : findMatches(parent, shapes);
  const inner = holders.flatMap(({ steps }) => steps.at(-1)?.field?.shape ?? []);
  const names = (inner.length > 0 ? inner : [...shapes.values()])
    .flatMap((shape) => getContent(shape)?.fields ?? [])
    .filter(({ hidden }) => hidden !== 'dropped')
    .map(({ name }) => (inner.length > 0 ? `${parent}.${name}` : name));
  const fix = names.length > 0 ? `Use one of: ${[...new Set(names)].join(', ')}.` : 'Remove it.';
  return `\`${option}\` names "${path}", which is no field of it. ${fix}`;
}
