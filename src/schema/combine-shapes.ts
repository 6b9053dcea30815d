import {
  distinctTypes,
  ObjectShape,
  oneOfValues,
  type Field,
  type JsonType,
  type ObjectContent,
  type Shape,
} from './shape.js';

const family = (type: JsonType): JsonType => (type === 'integer' ? 'number' : type);

/** Merges two descriptions of one value. Where they disagree, `top` wins. */
export function overlay(base: Shape, top: Shape): Shape {
  const differs = top.types ?? (top.type && base.type && family(top.type) !== family(base.type));
  const { description, nullable, keywords } = base;
  // Keywords of the wrong type are left out when the schema is written.
  const kept: Shape = differs ? { description, nullable, keywords } : base;
  return {
    type: top.type ?? kept.type,
    types: top.type ? undefined : (top.types ?? kept.types),
    keywords:
      top.keywords && kept.keywords
        ? Object.assign({}, kept.keywords, top.keywords)
        : (top.keywords ?? kept.keywords),
    values: top.values ?? kept.values,
    labels: top.labels ?? kept.labels,
    description: top.description ?? kept.description,
    notes: top.notes && kept.notes ? [...kept.notes, ...top.notes] : (top.notes ?? kept.notes),
    nullable: top.nullable ?? kept.nullable,
    isCoerced: top.isCoerced ?? kept.isCoerced,
    items: top.items && kept.items ? overlay(kept.items, top.items) : (top.items ?? kept.items),
    object: top.object ?? kept.object,
    union: top.object ? top.union : kept.union,
    warning: top.warning,
  };
}

/** A shape for the values that fit both. */
export function intersect(a: Shape, b: Shape): Shape {
  const keywords: Record<string, unknown> = Object.assign({}, a.keywords, b.keywords);
  const notes = [...(a.notes ?? []), ...(b.notes ?? [])];
  for (const [key, value] of Object.entries(a.keywords ?? {})) {
    const other = (keywords[key] ??= value);
    if (value === other || value === undefined) continue;
    if (key === 'pattern') notes.push(`Must also match /${value as string}/.`);
    if (typeof value !== 'number' || typeof other !== 'number') continue;
    if (key === 'multipleOf') keywords[key] = commonMultiple(value, other);
    else keywords[key] = /min/i.test(key) ? Math.max(value, other) : Math.min(value, other);
  }
  const { object: first } = a;
  const { object: second } = b;
  return Object.assign(
    overlay(a, b),
    { keywords, notes },
    a.type === 'integer' && b.type === 'number' && { type: 'integer' },
    a.values && b.values && oneOfValues(a.values.filter((value) => b.values?.includes(value))),
    first && second && { object: new ObjectShape(() => joinContents([first, second], 'all')) },
  );
}

/** One shape that allows everything that any of these allows, because hosts mishandle unions. */
export function unite(shapes: readonly Shape[]): Shape {
  if (shapes.length <= 1) return shapes[0] ?? {};
  const common: Shape = {
    nullable: shapes.some((shape) => shape.nullable),
    description: shapes.find((shape) => shape.description)?.description,
  };
  const values = shapes.flatMap((shape) => shape.values ?? []);
  if (shapes.every((shape) => shape.values)) {
    const labels = new Map(shapes.flatMap((shape) => [...(shape.labels ?? [])]));
    return { ...common, ...oneOfValues(values), labels };
  }
  if (shapes.some((shape) => !shape.type && !shape.types)) return common;

  const types = distinctTypes(shapes.flatMap((shape) => shape.types ?? shape.type));
  const ofType = (type: JsonType): Shape[] =>
    shapes.filter((shape) => shape.type === type || shape.types?.includes(type));
  const lists = ofType('array').map((shape) => shape.items ?? {});
  const objects = ofType('object').map((shape) => shape.object ?? anyObject());
  const shared = Object.entries(shapes[0]?.keywords ?? {}).filter(([key, value]) =>
    shapes.every((shape) => shape.keywords?.[key] === value),
  );
  return {
    ...common,
    ...(types.length === 1 ? { type: types[0] } : { types }),
    keywords: Object.fromEntries(shared),
    // As in `'auto' | number`, where the types alone would not tell an agent of 'auto'.
    ...(values.length > 0 && { notes: [`Values include ${listValues(values)}.`] }),
    ...(lists.length > 0 && { items: unite(lists) }),
    ...(objects.length > 0 && { object: uniteObjects(objects) }),
  };
}

const listValues = (values: readonly unknown[]): string =>
  [...new Set(values)].map((value) => JSON.stringify(value)).join(', ');

/** A discriminated union: objects that are told apart by the value of `key`. */
export function discriminated(key: string, variants: readonly Shape[]): Shape {
  return { ...unite(variants), ...(variants.length > 1 && { union: { key, variants } }) };
}

/** The values of `key` that select this variant of a discriminated union. */
export function readTags(variant: Shape, key: string): readonly unknown[] {
  return variant.object?.content.fields.find(({ name }) => name === key)?.shape.values ?? [];
}

/** The object shape that applies to this value. In a discriminated union, that is its variant's. */
export function findVariant(
  value: Readonly<Record<string, unknown>>,
  { union, object }: Shape,
): ObjectShape | undefined {
  const variant = union?.variants.find((one) =>
    readTags(one, union.key).includes(value[union.key]),
  );
  return variant?.object ?? object;
}

/** The least common multiple. For fractions it would be inexact, so only the second is kept. */
function commonMultiple(a: number, b: number): number {
  const divisor = (x: number, y: number): number => (y === 0 ? x : divisor(y, x % y));
  return Number.isInteger(a) && Number.isInteger(b) ? (a * b) / divisor(a, b) : b;
}

/** The same members give the same object. Otherwise a union of two recursive types would never end. */
function uniteObjects(objects: readonly ObjectShape[]): ObjectShape {
  const members = new Set(objects.flatMap((object) => [...(object.members ?? [object])]));
  const all = [...members];
  if (all.length === 1) return all[0]!;
  const known = all[0]!.unions?.find(
    (union) => union.members!.size === all.length && all.every((one) => union.members!.has(one)),
  );
  if (known) return known;
  const union = new ObjectShape(() => joinContents(all, 'any'), members);
  for (const member of all) (member.unions ??= []).push(union);
  return union;
}

function anyObject(): ObjectShape {
  return new ObjectShape(() => ({ fields: [], rest: {} }));
}

function joinContents(objects: readonly ObjectShape[], mode: 'all' | 'any'): ObjectContent {
  const contents = objects.map((object) => object.content);
  const byName = new Map<string, Field[]>();
  for (const field of contents.flatMap((content) => content.fields)) {
    byName.set(field.name, [...(byName.get(field.name) ?? []), field]);
  }
  const fields = [...byName.values()].map((same): Field => {
    const shapes = [...new Set(same.map((field) => field.shape))];
    const requiredIn = same.filter((field) => field.required).length;
    return {
      ...(same.find((field) => field.hidden !== 'dropped') ?? (same[0] as Field)),
      shape: mode === 'any' ? unite(shapes) : shapes.reduce(intersect),
      required: mode === 'any' ? requiredIn === contents.length : requiredIn > 0,
    };
  });
  const rests = contents.flatMap((content) => content.rest ?? []);
  const strips = contents.every((content) => content.strips);
  return { fields, strips, ...(rests.length > 0 && { rest: unite(rests) }) };
}
