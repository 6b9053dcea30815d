import { ObjectShape, type Field, type Shape } from '../../schema/shape.js';
import { childPath } from '../binding/problem-text.js';
import { getContent, findMatches, noSuchField, withField } from './field-paths.js';
import type { PlaceShapes } from './read-places.js';
import type { SignatureContext } from './signature-context.js';

const MAX_NAMES = 5;
/** An ORM's input types reach thousands of others, far more than a schema shows. */
const MAX_OBJECTS = 200;

const asNullable = (field: Field): Field => ({
  ...field,
  shape: { ...field.shape, nullable: true },
});

/** Lets null through for the body's fields that `nullable` names, or for all its optional ones. */
export function allowNulls(
  shapes: PlaceShapes,
  isForm: boolean,
  { options, problems }: SignatureContext,
): void {
  const { nullable } = options;
  const body = isForm ? undefined : shapes.get('body');
  if (nullable === true && body) shapes.set('body', withOptionalsNullable(body));
  if (typeof nullable !== 'object') return;

  for (const name of nullable) {
    const own = body && shapes.get('body');
    const [match] = own ? findMatches(name, new Map([['body', own]])) : [];
    if (own && match) shapes.set('body', withField(own, match.steps, asNullable));
    else if (findMatches(name, shapes).length === 0) {
      problems.push(noSuchField('nullable', name, shapes));
    } else {
      problems.push(
        `\`nullable\` names "${name}", but only a ${isForm ? 'JSON ' : ''}body can carry null. Remove it.`,
      );
    }
  }
}

function withOptionalsNullable(body: Shape): Shape {
  // Copy each object only once, so that a recursive class stays recursive.
  const copies = new Map<ObjectShape, ObjectShape>();
  const copyObject = (object: ObjectShape): ObjectShape => {
    const read = (): ObjectShape['content'] => {
      const { fields, rest } = object.content;
      const copied = fields.map((field) => ({ ...field, shape: copy(field.shape) }));
      return {
        ...object.content,
        fields: copied.map((field) => (field.required ? field : asNullable(field))),
        rest: rest && copy(rest),
      };
    };
    const known = copies.get(object) ?? new ObjectShape(read);
    copies.set(object, known);
    return known;
  };
  const copy = (shape: Shape): Shape => ({
    ...shape,
    items: shape.items && copy(shape.items),
    object: shape.object && copyObject(shape.object),
    union: shape.union && { ...shape.union, variants: shape.union.variants.map(copy) },
  });
  return copy(body);
}

/**
 * Warns when a DTO has a field like `photo?: string | null`, where null clears it, but the tool
 * drops null.
 */
export function warnOfDroppedNulls(shapes: PlaceShapes, context: SignatureContext): void {
  const { options, cache, warn } = context;
  if (options.nullable !== undefined) return;
  const seen = new Set<ObjectShape>();
  const find = (shape: Shape, path: string): string[] => {
    if (shape.items) return find(shape.items, path);
    if (!shape.object || seen.has(shape.object) || seen.size >= MAX_OBJECTS) return [];
    seen.add(shape.object);
    return [...shape.object.arguments].flatMap(([name, field]) => {
      const at = childPath(path, name);
      return [...(dropsNull(field) ? [at] : []), ...find(field.shape, at)];
    });
  };

  const paths = find(shapes.get('body') ?? {}, '');
  if (paths.length === 0) return;
  const names = paths.slice(0, MAX_NAMES).map((path) => `"${path}"`);
  const text =
    `null is dropped for ${names.join(', ')}${paths.length > MAX_NAMES ? ' and more' : ''}, ` +
    'though the type is a union that may hold it, so an agent cannot clear it. ' +
    'Set `nullable: true`, list the fields in `nullable`, or set `nullable: false` to leave it so.';
  if (!cache.warned.has(text)) warn('dropped-null', text);
  cache.warned.add(text);
}

/**
 * An interface is recorded as `Object` too, so a field counts only if its type is known another
 * way.
 */
function dropsNull({ seemsNullable, required, shape }: Field): boolean {
  const isOpen = shape.type === 'object' && getContent(shape)?.rest !== undefined;
  return !!seemsNullable && !required && !shape.nullable && !!shape.type && !isOpen;
}
