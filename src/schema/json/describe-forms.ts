import type { JsonType, ObjectShape, Shape } from '../shape.js';

/** How many levels of objects a note spells out. */
const MAX_LEVELS = 2;

/**
 * In an input schema, a value of several types has no `type`, and so no `properties` or `items`.
 * These notes give them in TypeScript's notation: `The object is { name: string, size?: number }.`
 */
export function describeForms({ object, items }: Shape, levelsLeft: number): string[] {
  const levels = Math.min(levelsLeft, MAX_LEVELS);
  const fields = object && writeObject(object, levels);
  const element = items && writeType(items, levels);
  const notes: string[] = [];
  if (fields && fields !== 'object') notes.push(`The object is ${fields}.`);
  const isSame = fields === 'object' ? items?.object === object : element === fields;
  if (element && element !== 'any')
    notes.push(`Each element is ${isSame ? 'such an object' : element}.`);
  return notes;
}

function writeType(shape: Shape, levels: number): string {
  const { type, types = type && [type], values, keywords, object, items = {} } = shape;
  const writeForm = (one: JsonType): string => {
    if (one === 'array') return `Array<${writeType(items, levels)}>`;
    if (one === 'object' && object) return writeObject(object, levels);
    return typeof keywords?.format === 'string' ? `${one} (${keywords.format})` : one;
  };
  const forms = values?.map((value) => JSON.stringify(value)) ?? types?.map(writeForm) ?? ['any'];
  return [...forms, ...(shape.nullable ? ['null'] : [])].join(' | ');
}

function writeObject(object: ObjectShape, levels: number): string {
  if (levels <= 0) return 'object';
  const members = [...object.arguments].map(([name, { required, shape }]) => {
    const comment = shape.description ? ` /* ${shape.description} */` : '';
    return `${name}${required ? '' : '?'}: ${writeType(shape, levels - 1)}${comment}`;
  });
  const { rest } = object.content;
  if (rest) members.push(`[key: string]: ${writeType(rest, levels - 1)}`);
  return `{ ${members.join(', ')} }`;
}
