import type { Type } from '@nestjs/common';
import { classChain } from '../../common/classes.js';
import { designTypeOf } from '../../nest/metadata.js';
import { documentedProperties } from '../../nest/swagger.js';
import { overlay } from '../combine-shapes.js';
import type { Direction, Shape } from '../shape.js';
import { validatorsOf } from './validator.metadata.js';

/**
 * The shape of a class that is serialised as one value, such as `Decimal`, `ObjectId` or `bigint`.
 * It is `undefined` for any other class.
 */
export function shapeOfValueClass(type: Type, direction: Direction): Shape | undefined {
  const isInput = direction === 'input';
  // JSON has no bigint, so each app chooses between its digits as text and a number.
  if (type.name === 'BigInt')
    return isInput ? { type: 'integer' } : { types: ['string', 'integer'] };
  if (typeof type.prototype.toJSON !== 'function') return undefined;
  // An entity may have `toJSON()` too, to apply `@Exclude()`.
  if (validatorsOf(type).length > 0 || documentedProperties(type).size > 0) return undefined;
  let sample: unknown;
  try {
    sample = (new type(1) as { toJSON(): unknown }).toJSON();
  } catch {
    return isInput ? undefined : {};
  }
  if (typeof sample === 'string') return { type: 'string' };
  return typeof sample === 'number' ? { type: 'number' } : undefined;
}

/** Database drivers give these as text, whatever type the entity declares. */
const TEXT_COLUMNS = new Set<unknown>([
  'bigint',
  'dec',
  'decimal',
  'fixed',
  'int8',
  'money',
  'numeric',
]);

/** Corrects a result property's declared type where the JSON differs, as for a `decimal` column. */
export function asSerialized(shape: Shape, owner: Type, property: string): Shape {
  const column = columnTypeOf(owner, property);
  if (column === 'date' && shape.keywords?.format === 'date-time') {
    return overlay(shape, { keywords: { format: undefined } });
  }
  if (shape.type !== 'number' && shape.type !== 'integer') return shape;
  const design = designTypeOf(owner, property);
  const wire = design?.prototype ? shapeOfValueClass(design, 'output') : undefined;
  const mayBeText = TEXT_COLUMNS.has(column) || (wire && wire.type !== 'number');
  return mayBeText ? overlay(shape, { types: ['string', shape.type] }) : shape;
}

interface Column {
  readonly target: unknown;
  readonly propertyName: string;
  readonly options: { readonly type?: unknown; readonly transformer?: unknown };
}

/** The type in TypeORM's `@Column()`, unless a transformer changes the value. */
function columnTypeOf(owner: Type, property: string): unknown {
  const { typeormMetadataArgsStorage: storage } = globalThis as {
    typeormMetadataArgsStorage?: { readonly columns: readonly Column[] };
  };
  const chain: unknown[] = classChain(owner);
  const options = storage?.columns.findLast(
    ({ target, propertyName }) => propertyName === property && chain.includes(target),
  )?.options;
  return options?.transformer ? undefined : options?.type;
}
