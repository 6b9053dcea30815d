import type { Type } from '@nestjs/common';
import { isRecord } from '../../common/objects.js';
import { oneOfEnum, detectJsonType, type Shape } from '../shape.js';
import type { ClassReader } from './dto-context.interface.js';

/**
 * JavaScript's built-in classes, each with a prototype member that distinguishes it from an app's
 * class of the same name. Comparing by identity fails under Jest, where a test and its modules may
 * each have their own `String`.
 */
const BUILT_IN = new Map<string, readonly [member: string, shape: Shape]>([
  ['String', ['charAt', { type: 'string' }]],
  ['Number', ['toFixed', { type: 'number' }]],
  ['Boolean', ['valueOf', { type: 'boolean' }]],
  ['Date', ['getTime', { type: 'string', keywords: { format: 'date-time' } }]],
  ['Array', ['flatMap', { type: 'array' }]],
  ['Set', ['forEach', { type: 'array' }]],
  ['Map', ['forEach', { type: 'object' }]],
  ['Object', ['isPrototypeOf', {}]],
  ['Function', ['apply', {}]],
  ['Promise', ['then', {}]],
  ['Symbol', ['valueOf', {}]],
  ['Buffer', ['readUInt8', {}]],
]);

/** The shape of a type as the compiler or a decorator recorded it: `String`, a class, `[Dto]`. */
export function readTypeShape(type: unknown, readClass: ClassReader): Shape {
  if (Array.isArray(type)) return { type: 'array', items: readTypeShape(type[0], readClass) };
  // Where tsc records String or Number for an enum, SWC may record the enum itself.
  if (isRecord(type)) return { type: widen(oneOfEnum(type).type) };
  if (typeof type !== 'function' || !type.prototype) return {};
  const [member = '', builtIn] = BUILT_IN.get(type.name) ?? [];
  return builtIn && Object.hasOwn(type.prototype, member) ? builtIn : readClass(type as Type);
}

/** The type that TypeScript infers from an initial value, but does not write to the metadata. */
export function inferInitialShape(initial: unknown): Shape {
  const type = detectJsonType(initial);
  return type === 'object' ? {} : { type: widen(type) };
}

function widen(type: Shape['type']): Shape['type'] {
  return type === 'integer' ? 'number' : type;
}
