import type { Type } from '@nestjs/common';
import { isRecord } from '../../common/is-record.js';
import { oneOfEnum, typeOfValue, type Shape } from '../shape.js';
import type { ClassReader } from './dto-context.interface.js';

// Matched by name, since under jest a test and its modules may each have their own `String`.
const BUILT_IN: ReadonlyMap<string, Shape> = new Map<string, Shape>([
  ['String', { type: 'string' }],
  ['Number', { type: 'number' }],
  ['Boolean', { type: 'boolean' }],
  ['Date', { type: 'string', keywords: { format: 'date-time' } }],
  ['Array', { type: 'array' }],
  ['Set', { type: 'array' }],
  ['Map', { type: 'object' }],
  ['Object', {}],
  ['Function', {}],
  ['Promise', {}],
  ['Symbol', {}],
  ['Buffer', {}],
]);

/** The shape of a type as the compiler or a decorator recorded it: `String`, a class, `[Dto]`. */
export function shapeOfType(type: unknown, readClass: ClassReader): Shape {
  if (Array.isArray(type)) return { type: 'array', items: shapeOfType(type[0], readClass) };
  // Where tsc records String or Number for an enum, SWC may record the enum itself.
  if (isRecord(type)) return { type: widen(oneOfEnum(type).type) };
  if (typeof type !== 'function' || !type.prototype) return {};
  const builtIn = BUILT_IN.get(type.name);
  const isBuiltIn = builtIn && !Function.prototype.toString.call(type).startsWith('class');
  return isBuiltIn ? builtIn : readClass(type as Type);
}

/** The type that TypeScript infers from an initial value, and does not record. */
export function shapeOfInitial(initial: unknown): Shape {
  const type = typeOfValue(initial);
  return type === 'object' ? {} : { type: widen(type) };
}

function widen(type: Shape['type']): Shape['type'] {
  return type === 'integer' ? 'number' : type;
}
