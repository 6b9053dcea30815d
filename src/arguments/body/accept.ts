import { Failure } from '../../common/failure.js';
import { stripMediaParameters } from '../../common/media-type.js';
import type { BoundArguments } from '../../routing/target.js';
import { createObjectShape } from '../../schema/shape.js';
import { quoted } from '../binding/problem-text.js';
import type { PlaceShapes } from '../signature/read-places.js';

/** Adds the argument `accept`, by which the agent picks one of the route's media types. */
export function addAcceptArgument(shapes: PlaceShapes, values: readonly string[]): void {
  const shape = {
    type: 'string',
    values,
    keywords: { default: values[0] },
    description: 'The format of the result.',
  } as const;
  const others = shapes.get('headers')?.object?.content.fields ?? [];
  const field = { name: 'accept', required: false, textual: true, shape };
  shapes.set('headers', createObjectShape({ fields: [...others, field] }));
}

/** Sets `Accept` to the type that the agent picked, or else to the first. */
export function withAccept(
  bound: BoundArguments,
  offered: readonly string[],
  path: string,
): BoundArguments {
  const picked = bound.headers.accept || offered[0]!;
  const accept =
    offered.find((one) => one === picked) ??
    offered.find((one) => stripMediaParameters(one) === stripMediaParameters(picked));
  if (accept) return { ...bound, headers: { ...bound.headers, accept } };
  const valid = offered.map((one) => JSON.stringify(one)).join(', ');
  throw Failure.invalidArguments([`${quoted(path)} must be one of: ${valid}.`]);
}
