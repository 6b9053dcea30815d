import { detectJsonType, type JsonType, type Shape } from '../shape.js';
import { TRANSFORMATION_TYPES, type Transform } from './transformer.metadata.js';

const SAMPLES: Partial<Record<JsonType, unknown>> = {
  string: '1',
  number: 1,
  integer: 1,
  boolean: true,
};
const ISO_DATE_TIME = /^\d{4}-\d\d-\d\dT/;

const isDate = (shape: Shape): boolean => shape.keywords?.format === 'date-time';

/**
 * The declared shape of a result's property, or an unknown shape if `@Transform()` may change it.
 */
export function afterTransforms(
  declared: Shape,
  property: string,
  transforms: readonly Transform[],
): Shape {
  const unknown = { description: declared.description };
  // An object is often sent as something else: a role as its name, a `Decimal` as a number.
  if ((declared.items ?? declared).object) return unknown;
  // Try the transform on a sample: `trim()` keeps the type, as most do, but `getTime()` does not.
  const sample = isDate(declared)
    ? new Date(0)
    : (declared.values?.[0] ?? (declared.type && SAMPLES[declared.type]));
  const sent = sample === undefined ? null : tryOn(sample, property, transforms);
  return sent === null || fits(sent, declared) ? declared : unknown;
}

/** Returns what the transforms make of the sample, or null if they throw or are asynchronous. */
function tryOn(sample: unknown, key: string, transforms: readonly Transform[]): unknown {
  const given = { key, obj: { [key]: sample }, type: TRANSFORMATION_TYPES.output, options: {} };
  try {
    const result = transforms.reduce(
      (value, { transformFn }) => transformFn({ ...given, value }),
      sample,
    );
    if (!(result instanceof Promise)) return JSON.parse(JSON.stringify(result));
    // Catch a rejection, which would otherwise end the process.
    result.catch(() => {});
    return null;
  } catch {
    return null;
  }
}

function fits(sent: unknown, shape: Shape): boolean {
  if (shape.values) return shape.values.includes(sent as never);
  if (isDate(shape)) return typeof sent === 'string' && ISO_DATE_TIME.test(sent);
  return shape.type === 'number' ? typeof sent === 'number' : detectJsonType(sent) === shape.type;
}
