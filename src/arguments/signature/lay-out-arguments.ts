import { createObjectShape, type Field, type Shape } from '../../schema/shape.js';
import type { Layout, Place } from '../binding/binding.interface.js';
import type { PlaceShapes } from './read-places.js';

/**
 * Lays the arguments out as one flat object if no name is in two places, or else nested by place.
 */
export function layOutArguments(shapes: PlaceShapes, wantsNested: boolean): Layout {
  return (!wantsNested && layOutFlat(shapes)) || layOutNested(shapes);
}

function layOutFlat(shapes: PlaceShapes): Layout | undefined {
  const places = new Map<string, Place>();
  const fields: Field[] = [];
  let open: { place: Place; rest: Shape; isUnknown: boolean | undefined } | undefined;
  let reserved: ReadonlySet<string> = new Set();
  let strict = false;
  const warnings: string[] = [];

  for (const [place, { type, object }] of shapes) {
    if (type !== 'object' || !object) return undefined;
    const { content } = object;
    for (const field of content.fields) {
      if (field.hidden) continue;
      if (places.has(field.name)) return undefined;
      places.set(field.name, place);
      fields.push(field);
    }
    if (content.rest && open) return undefined;
    if (content.rest) open = { place, rest: content.rest, isUnknown: content.isUnknown };
    if (content.warning) warnings.push(content.warning);
    reserved = content.reserved ?? reserved;
    strict ||= !!content.strict;
  }
  const root = createObjectShape({
    fields,
    rest: open?.rest,
    isUnknown: open?.isUnknown,
    strict,
    reserved,
    warning: warnings.join(' '),
  });
  return { root, flat: { places, otherwise: open?.place } };
}

function layOutNested(shapes: PlaceShapes): Layout {
  const fields: Field[] = [];
  for (const [place, shape] of shapes) {
    const content = shape.type === 'object' ? shape.object?.content : undefined;
    const shown = content?.fields.filter((field) => !field.hidden);
    if (shown?.length === 0 && !content?.rest) continue;
    fields.push({ name: place, shape, required: shown?.some((field) => field.required) ?? true });
  }
  return { root: createObjectShape({ fields, reserved: new Set() }) };
}
