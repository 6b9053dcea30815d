import { overlay } from '../schema/combine-shapes.js';
import {
  allows,
  ObjectShape,
  type Field,
  type ObjectContent,
  type Shape,
} from '../schema/shape.js';

const hasType = ({ type, types }: Shape): boolean => Boolean(type ?? types);

function isComplete(shape: Shape): boolean {
  if (shape.type === 'array') return !!shape.items && isComplete(shape.items);
  return shape.type === 'object' ? !!shape.object : hasType(shape);
}

/**
 * Adds what the source code declares (`declared`) to what run-time metadata tells (`known`).
 * Wherever both say something, `known` wins.
 */
export class ShapeFiller {
  // Each result is made only once. Otherwise a recursive type would be copied without end.
  private readonly closed = new Map<ObjectShape, ObjectShape>();
  private readonly filled = new Map<ObjectShape, Map<ObjectShape, ObjectShape>>();

  /** `addsNulls` is false for a tool whose `nullable` option says which class fields take null. */
  constructor(private readonly addsNulls: boolean) {}

  fill(known: Shape, declared: Shape): Shape {
    const description = known.description ?? declared.description;
    if (!hasType(declared)) return { ...known, description };
    const shape = hasType(known)
      ? this.fillTyped(known, declared)
      : overlay(this.close(declared), known);
    // Drop the warning that the shape is unknown. Keep any other, such as of a missing @Type().
    const isGapFilled = !isComplete(known) && isComplete(shape);
    return { ...shape, description, warning: isGapFilled ? undefined : known.warning };
  }

  private fillTyped(known: Shape, declared: Shape): Shape {
    if (known.type === 'array') {
      return declared.items
        ? { ...known, items: this.fill(known.items ?? {}, declared.items) }
        : known;
    }
    if (known.type !== 'object') {
      const narrows = !known.values && declared.values && allows(known, declared.type ?? 'object');
      return narrows ? { ...known, values: declared.values, labels: declared.labels } : known;
    }
    if (!declared.object || known.union) return known;
    if (!known.object) {
      const { object, union } = this.close(declared);
      return { ...known, object, union };
    }
    const object = this.fillObject(known.object, declared.object);
    const { isUnknown, fields } = known.object.content;
    // A variant refuses keys that it does not list, which would include the fields of `known`.
    const union = isUnknown && fields.length === 0 ? this.close(declared).union : undefined;
    return { ...known, object, union };
  }

  private fillObject(known: ObjectShape, declared: ObjectShape): ObjectShape {
    const byDeclared = this.filled.get(known) ?? new Map<ObjectShape, ObjectShape>();
    const { isUnknown, fields } = known.content;
    if (isUnknown && fields.length === 0) return this.closeObject(declared);
    const object =
      byDeclared.get(declared) ??
      new ObjectShape(() => this.fillContent(known.content, declared.content));
    this.filled.set(known, byDeclared.set(declared, object));
    return object;
  }

  private fillContent(known: ObjectContent, declared: ObjectContent): ObjectContent {
    const unmatched = new Map(declared.fields.map((field) => [field.name, field]));
    const fields = known.fields.flatMap((field) => {
      const match = unmatched.get(field.property ?? field.name);
      unmatched.delete(field.property ?? field.name);
      if (match) return this.fillField(field, match, !!known.isUnknown);
      // An undecorated class's fields were read from an instance, so one that the source does not
      // list is private.
      return known.isUnknown && field.property ? [] : field;
    });
    const added = [...unmatched.values()]
      .filter(({ name }) => !fields.some((field) => field.name === name))
      .map((field) => this.closeField(field));

    if (known.isUnknown) return this.closeContent(declared, fields.concat(added));
    const rest = known.rest && declared.rest ? this.fill(known.rest, declared.rest) : known.rest;
    // A class's undecorated properties reach the handler too, unless a pipe removes them.
    const isClass = known.fields.some(({ property }) => property);
    const undecorated = isClass && !known.strips && !known.strict ? added : [];
    return {
      ...known,
      rest,
      fields: fields.concat(undecorated.map((field) => ({ ...field, required: false }))),
    };
  }

  private fillField(known: Field, declared: Field, isUndecorated: boolean): Field {
    const shape = this.fill(known.shape, declared.shape);
    const mayTakeNull = isUndecorated || (known.refusesNull === false && this.addsNulls);
    return {
      ...known,
      shape: mayTakeNull && declared.shape.nullable ? { ...shape, nullable: true } : shape,
      required: known.required || (isUndecorated && declared.required),
      seemsNullable: known.seemsNullable && (!hasType(declared.shape) || declared.shape.nullable),
    };
  }

  /**
   * Makes every object in the shape refuse unknown keys. No pipe validates a type that exists only in
   * the source, so a guessed key would reach the handler.
   */
  private close(shape: Shape): Shape {
    const { items, object, union } = shape;
    return {
      ...shape,
      items: items && this.close(items),
      object: object && this.closeObject(object),
      union: union && { key: union.key, variants: union.variants.map((one) => this.close(one)) },
    };
  }

  private closeObject(object: ObjectShape): ObjectShape {
    const read = (): ObjectContent => {
      const fields = object.content.fields.map((field) => this.closeField(field));
      return this.closeContent(object.content, fields);
    };
    const closed = this.closed.get(object) ?? new ObjectShape(read);
    this.closed.set(object, closed);
    return closed;
  }

  private closeContent({ rest }: ObjectContent, fields: readonly Field[]): ObjectContent {
    return rest ? { fields, rest: this.close(rest) } : { fields, strict: true, closed: true };
  }

  private closeField(field: Field): Field {
    return { ...field, shape: this.close(field.shape) };
  }
}
