import { isRecord } from '../../common/objects.js';
import type { Field, ObjectShape } from '../../schema/shape.js';
import type { Binding, Layout, Place } from './binding.interface.js';

/** A call's values, by their place in the request and under the app's names. */
export type PlaceValues = Record<Exclude<Place, 'body'>, Record<string, unknown>> & {
  body: unknown;
};

const findPlace = (name: string, flat: NonNullable<Layout['flat']>): Place =>
  flat.places.get(name) ?? flat.otherwise ?? 'body';

export function sortIntoPlaces(
  values: Record<string, unknown>,
  { flat, body }: Binding,
): PlaceValues {
  const placed: PlaceValues = {
    params: {},
    query: {},
    headers: {},
    body: body === 'object' ? {} : undefined,
  };
  for (const name of Object.keys(values)) {
    const value = values[name];
    if (flat) (placed[findPlace(name, flat)] as Record<string, unknown>)[name] = value;
    else if (name === 'body') placed.body = value;
    else if (isRecord(value)) placed[name as Exclude<Place, 'body'>] = { ...value };
  }
  return placed;
}

/** The reverse of `sortIntoPlaces`: collects the values with these names from their places. */
export function gatherFromPlaces(
  names: readonly string[],
  placed: PlaceValues,
  { flat }: Layout,
): Record<string, unknown> {
  const entries = names.flatMap((name) => {
    const holder = (flat ? placed[findPlace(name, flat)] : placed) as Record<string, unknown>;
    return Object.hasOwn(holder, name) ? [[name, holder[name]] as const] : [];
  });
  return Object.fromEntries(entries);
}

function objectAt(place: Place, { root, flat }: Layout): ObjectShape | undefined {
  return flat ? root.object : root.object?.arguments.get(place)?.shape.object;
}

/** The field with this name, which may be the agent's or the app's. */
export function findField(place: Place, name: string, layout: Layout): Field | undefined {
  const object = objectAt(place, layout);
  return object?.arguments.get(name) ?? object?.aliased.get(name);
}

/** What the agent calls a field of the request. */
export function argumentName(place: Place, name: string, layout: Layout): string {
  const object = objectAt(place, layout);
  const field = object?.aliased.get(name);
  const alias = (field && object?.publishedNames.get(field)) ?? name;
  return layout.flat ? alias : `${place}.${alias}`;
}
