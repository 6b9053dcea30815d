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
 * Adds what the source code declares (`written`) to what run-time metadata tells (`known`).
 * Wherever both say something, `known` wins.
 */
export class ShapeFiller {
  // Each object is made once, so a type that holds itself still does.
  private readonly closed = new Map<ObjectShape, ObjectShape>();
  private readonly filled = new Map<ObjectShape, Map<ObjectShape, ObjectShape>>();

  /** `addsNulls` is false for a tool whose `nullable` option says which class fields take null. */
  constructor(private readonly addsNulls: boolean) {}

  fill(known: Shape, written: Shape): Shape {
    const description = known.description ?? written.description;
    if (!hasType(written)) return { ...known, description };
    const shape = hasType(known)
      ? this.fillTyped(known, written)
      : overlay(this.close(written), known);
    // A warning about something else than a gap, such as a missing @Type(), still holds.
    const isGapFilled = !isComplete(known) && isComplete(shape);
    return { ...shape, description, warning: isGapFilled ? undefined : known.warning };
  }

  private fillTyped(known: Shape, written: Shape): Shape {
    if (known.type === 'array') {
      return written.items
        ? { ...known, items: this.fill(known.items ?? {}, written.items) }
        : known;
    }
    if (known.type !== 'object') {
      const narrows = !known.values && written.values && allows(known, written.type ?? 'object');
      return narrows ? { ...known, values: written.values, labels: written.labels } : known;
    }
    if (!written.object || known.union) return known;
    if (!known.object) {
      const { object, union } = this.close(written);
      return { ...known, object, union };
    }
    const object = this.fillObject(known.object, written.object);
    const { isUnknown, fields } = known.object.content;
    // Variants are checked each on its own, so fields from elsewhere would be refused there.
    const union = isUnknown && fields.length === 0 ? this.close(written).union : undefined;
    return { ...known, object, union };
  }

  private fillObject(known: ObjectShape, written: ObjectShape): ObjectShape {
    const byWritten = this.filled.get(known) ?? new Map<ObjectShape, ObjectShape>();
    const { isUnknown, fields } = known.content;
    if (isUnknown && fields.length === 0) return this.closeObject(written);
    const object =
      byWritten.get(written) ??
      new ObjectShape(() => this.fillContent(known.content, written.content));
    this.filled.set(known, byWritten.set(written, object));
    return object;
  }

  private fillContent(known: ObjectContent, written: ObjectContent): ObjectContent {
    const unmatched = new Map(written.fields.map((field) => [field.name, field]));
    const fields = known.fields.flatMap((field) => {
      const match = unmatched.get(field.property ?? field.name);
      unmatched.delete(field.property ?? field.name);
      if (match) return this.fillField(field, match, !!known.isUnknown);
      // The instance of an undecorated class also shows its private properties.
      return known.isUnknown && field.property ? [] : field;
    });
    const added = [...unmatched.values()]
      .filter(({ name }) => !fields.some((field) => field.name === name))
      .map((field) => this.closeField(field));

    if (known.isUnknown) return this.closeContent({ ...written, fields: [] }, fields.concat(added));
    const rest = known.rest && written.rest ? this.fill(known.rest, written.rest) : known.rest;
    // A class's undecorated properties reach the handler too, unless a pipe removes them.
    const isClass = known.fields.some(({ property }) => property);
    const undecorated = isClass && !known.strips && !known.strict ? added : [];
    return {
      ...known,
      rest,
      fields: fields.concat(undecorated.map((field) => ({ ...field, required: false }))),
    };
  }

  private fillField(known: Field, written: Field, isUndecorated: boolean): Field {
    const shape = this.fill(known.shape, written.shape);
    const mayTakeNull = isUndecorated || (known.refusesNull === false && this.addsNulls);
    return {
      ...known,
      shape: mayTakeNull && written.shape.nullable ? { ...shape, nullable: true } : shape,
      required: known.required || (isUndecorated && written.required),
      seemsNullable: known.seemsNullable && (!hasType(written.shape) || written.shape.nullable),
    };
  }

  /** No pipe validates a type that only the source declares, so the server refuses unknown keys. */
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
