import { allows, typeOfValue, type Shape } from '../../schema/shape.js';

/** JSON text must not carry in what the endpoint's default limit on depth keeps out. */
const MAX_DEPTH = 64;

/**
 * Hosts send objects, arrays and null as JSON text. It is read back only where text cannot be what
 * was meant; anything else is left for the app to judge.
 */
export function readBack(text: string, shape: Shape): unknown {
  if (allows(shape, 'string')) return text;
  if (text === 'null') return shape.nullable ? null : text;
  if (!/^\s*[[{]/.test(text)) return text;
  try {
    const value: unknown = JSON.parse(text);
    return allows(shape, typeOfValue(value)) && !isDeeper(value, MAX_DEPTH) ? value : text;
  } catch {
    return text;
  }
}

function isDeeper(value: unknown, levels: number): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return levels === 0 || Object.values(value).some((inner) => isDeeper(inner, levels - 1));
}

/** The value of the declared type that is the same in a URL, so that a check does not fault it. */
export function asDeclared(value: unknown, shape: Shape): unknown {
  if (typeof value === 'object' || allows(shape, typeOfValue(value))) return value;
  const text = String(value as string | number | boolean);
  if (shape.type === 'array') return [value];
  if (shape.type === 'string') return text;
  if (shape.type === 'boolean') return text === 'true' || (text === 'false' ? false : value);
  return /^-?\d+(\.\d+)?$/.test(text) ? Number(text) : value;
}
