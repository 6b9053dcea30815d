import type { Type } from '@nestjs/common';
import { classChain } from '../../common/classes.js';
import { readDesignType } from '../../nest/metadata.js';
import { documentedProperties } from '../../nest/swagger.js';
import { overlay } from '../combine-shapes.js';
import type { Direction, Shape } from '../shape.js';
import { readValidators } from './validator.metadata.js';

const TEXT: Shape = { type: 'string' };

/** MongoDB's values, by their `_bsontype`. Some are written as objects, but all are read from text. */
const BSON_VALUES = new Map<unknown, Record<Direction, Shape>>([
  ['ObjectId', { input: TEXT, output: TEXT }],
  ['ObjectID', { input: TEXT, output: TEXT }],
  ['Decimal128', { input: TEXT, output: {} }],
  ['Long', { input: TEXT, output: {} }],
]);

/**
 * The shape of a class that is serialised as one value, such as `Decimal`, `ObjectId` or `bigint`.
 * It is `undefined` for any other class.
 */
export function readValueClassShape(type: Type, direction: Direction): Shape | undefined {
  const isInput = direction === 'input';
  // JSON has no bigint, so each app chooses between its digits as text and a number.
  if (type.name === 'BigInt')
    return isInput ? { type: 'integer' } : { types: ['string', 'integer'] };
  const bson = BSON_VALUES.get(type.prototype._bsontype ?? findMongooseName(type));
  if (bson) return bson[direction];
  if (typeof type.prototype.toJSON !== 'function') return undefined;
  // An entity may have `toJSON()` too, to apply `@Exclude()`.
  if (readValidators(type).length > 0 || documentedProperties(type).size > 0) return undefined;
  const sample = createSample(type);
  if (!sample) return isInput ? undefined : {};
  if (typeof sample.json === 'string') return { type: 'string' };
  return typeof sample.json === 'number' ? { type: 'number' } : undefined;
}

/** What an instance becomes in JSON, if a simple argument or none can construct one. */
function createSample(type: Type): { json: unknown } | undefined {
  for (const args of [[1], ['1'], []]) {
    try {
      return { json: (new type(...args) as { toJSON(): unknown }).toJSON() };
    } catch {
      // The constructor may take the next one.
    }
  }
  return undefined;
}

/** Apps often declare an id as Mongoose's `Schema.Types.ObjectId`, and mean `Types.ObjectId`. */
const findMongooseName = (type: Type): unknown => (type as { schemaName?: unknown }).schemaName;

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
  const column = readColumnType(owner, property);
  if (column === 'date' && shape.keywords?.format === 'date-time') {
    return overlay(shape, { keywords: { format: undefined } });
  }
  if (shape.type !== 'number' && shape.type !== 'integer') return shape;
  const design = readDesignType(owner, property);
  const wire = design?.prototype ? readValueClassShape(design, 'output') : undefined;
  const mayBeText = TEXT_COLUMNS.has(column) || (wire && wire.type !== 'number');
  return mayBeText ? overlay(shape, { types: ['string', shape.type] }) : shape;
}

interface Column {
  readonly target: unknown;
  readonly propertyName: string;
  readonly options: { readonly type?: unknown; readonly transformer?: unknown };
}

/** The type in TypeORM's `@Column()`, unless a transformer changes the value. */
function readColumnType(owner: Type, property: string): unknown {
  const { typeormMetadataArgsStorage: storage } = globalThis as {
    typeormMetadataArgsStorage?: { readonly columns: readonly Column[] };
  };
  const chain: unknown[] = classChain(owner);
  const options = storage?.columns.findLast(
    ({ target, propertyName }) => propertyName === property && chain.includes(target),
  )?.options;
  return options?.transformer ? undefined : options?.type;
}
