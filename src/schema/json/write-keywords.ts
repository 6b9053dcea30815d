import { allows, detectJsonType, type Shape } from '../shape.js';
import { ANNOTATIONS, KEYWORDS, STANDARD_FORMATS } from './keywords.js';

/** Who reads a schema: a host, for arguments or for results, or our own check of arguments. */
export type Audience = 'input' | 'output' | 'check';

type Node = Record<string, unknown>;

/** In an input schema, this note is the only sign that null is allowed. */
export const NULL_NOTE = 'Send null to clear it.';

/**
 * JSON Schema validators refuse non-ASCII text such as `Köln` in these formats, and apps do not.
 */
const ASCII_FORMATS = new Set(['uri', 'uri-reference', 'email', 'hostname']);

/** Writes the keywords of one value, without those of its properties or items. */
export function writeKeywords(shape: Shape, audience: Audience, extraNotes: string[]): Node {
  const { type, values, keywords = {} } = shape;
  const node: Node = type ? { type } : {};
  const notes = [...(shape.notes ?? [])];

  for (const key of type ? KEYWORDS[type] : []) {
    const value = keywords[key];
    if (value === undefined) continue;
    const isText = key === 'format' || key === 'pattern';
    if (isText ? typeof value === 'string' : value === true || isRealBound(value))
      node[key] = value;
  }
  const isOutput = audience === 'output';
  const { format, multipleOf } = node;
  if (
    typeof format === 'string' &&
    (!STANDARD_FORMATS.has(format) || (isOutput && ASCII_FORMATS.has(format)))
  ) {
    notes.push(`Format: ${format}.`);
    delete node.format;
  }
  // Clients check results in floating point, where 19.99 is no multiple of 0.01.
  if (isOutput && typeof multipleOf === 'number' && !Number.isInteger(multipleOf)) {
    notes.push(`A multiple of ${multipleOf}.`);
    delete node.multipleOf;
  }
  if (type === 'integer') makeInclusive(node);

  if (values && (type === 'string' || audience === 'check')) node.enum = [...values];
  else if (values) {
    if (values.every((value) => typeof value === 'number')) {
      Object.assign(node, { minimum: Math.min(...values), maximum: Math.max(...values) });
    }
    notes.push(describeValues(values, shape.labels));
  } else if (shape.types) notes.push(`Either ${shape.types.join(' or ')}.`);

  if (shape.nullable && audience === 'input') notes.push(NULL_NOTE);
  if (audience !== 'input') {
    const types = type ? [type] : shape.types;
    if (types && (shape.nullable || !type)) node.type = shape.nullable ? [...types, 'null'] : types;
    if (shape.nullable && Array.isArray(node.enum)) node.enum.push(null);
  }

  for (const key of ANNOTATIONS) if (keywords[key]) node[key] = keywords[key];
  const description = describe(shape.description, [...notes, ...extraNotes]);
  if (description) node.description = description;
  return audience === 'input' ? Object.assign(node, writeSamples(shape)) : node;
}

/** Models copy defaults and examples, so only those of the right type are kept. */
function writeSamples(shape: Shape): Node {
  const { default: fallback, examples } = shape.keywords ?? {};
  if (fallback === undefined && examples === undefined) return {};
  const fitting = (samples: unknown[]): unknown[] =>
    samples.map(toJson).filter((sample) => {
      const type = detectJsonType(sample);
      return type && allows(shape, type) && (shape.values?.includes(sample) ?? true);
    });
  const node: Node = {};
  if (fallback !== undefined) for (const value of fitting([fallback])) node.default = value;
  const samples = Array.isArray(examples) ? fitting(examples) : [];
  if (samples.length > 0) node.examples = samples;
  return node;
}

/** A copy as plain data, which also keeps the user's own objects out of the frozen catalog. */
function toJson(value: unknown): unknown {
  if (typeof value !== 'object' && typeof value !== 'number') return value;
  try {
    return JSON.parse(JSON.stringify(value));
  } catch {
    return undefined;
  }
}

/** Zod gives every integer the safe range as its bounds, which tells a model nothing. */
function isRealBound(value: unknown): boolean {
  return Number.isFinite(value) && Math.abs(value as number) !== Number.MAX_SAFE_INTEGER;
}

function makeInclusive(node: Node): void {
  const bound = (key: string, otherwise: number): number => (node[key] as number) ?? otherwise;
  const minimum = Math.max(
    Math.ceil(bound('minimum', -Infinity)),
    Math.floor(bound('exclusiveMinimum', -Infinity)) + 1,
  );
  const maximum = Math.min(
    Math.floor(bound('maximum', Infinity)),
    Math.ceil(bound('exclusiveMaximum', Infinity)) - 1,
  );
  delete node.exclusiveMinimum;
  delete node.exclusiveMaximum;
  if (Number.isFinite(minimum)) node.minimum = minimum;
  if (Number.isFinite(maximum)) node.maximum = maximum;
}

export function describeValues(values: readonly unknown[], labels?: Shape['labels']): string {
  const words = values.map((value) => {
    const label = typeof value === 'number' && labels?.get(value);
    return JSON.stringify(value) + (label ? ` (${label})` : '');
  });
  return words.length === 1 ? `Must be ${words[0]}.` : `One of: ${words.join(', ')}.`;
}

export function describe(description: string | undefined, notes: string[]): string | undefined {
  if (notes.length === 0) return description;
  const opening = description?.trim().replace(/(?<![.!?:])$/, '.');
  return [...(description ? [opening] : []), ...new Set(notes)].join(' ');
}
