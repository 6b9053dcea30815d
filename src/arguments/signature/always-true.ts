import type { Type } from '@nestjs/common';
import { findPeer } from '../../common/load-peer.js';
import { passesOnConverted } from '../../nest/pipes.js';
import type { Field, ObjectShape, Shape } from '../../schema/shape.js';
import type { AlwaysTrue } from '../binding/binding.interface.js';
import type { Parameter } from './handler.metadata.js';
import { readPipes } from './pipe-rules.js';
import type { PlaceShapes } from './read-places.js';

/** Limits the depth, because classes that refer to each other have very many paths. */
const MAX_STEPS = 3;

const CLASS_ADVICE =
  '`enableImplicitConversion` and @Type(() => Boolean) make any text true. ' +
  "Add @Transform(({ obj, key }) => obj[key] === 'true').";
const ZOD_ADVICE =
  'z.coerce.boolean() makes any text true. Use z.stringbool(), or z.preprocess() in Zod 3.';

export interface FoundAlwaysTrue extends AlwaysTrue {
  /** The field's name for the app's developer. */
  readonly label: string;
  /** The cause and the fix. */
  readonly advice: string;
}

/** Finds booleans for which the text `false` becomes `true`, since `Boolean()` converts them. */
export async function findAlwaysTrue(
  parameters: readonly Parameter[],
  shapes: PlaceShapes,
): Promise<FoundAlwaysTrue[]> {
  const found: FoundAlwaysTrue[] = [];
  for (const [place, shape] of shapes) {
    const paths = pathsToBooleans(shape);
    if (paths.length === 0) continue;
    for (const path of paths.filter((one) => !one.at(-1)!.property && isCoerced(one))) {
      const label = `"${path.map(({ name }) => name).join('.')}"`;
      found.push({ place, path, label, advice: ZOD_ADVICE });
    }
    const properties = paths.filter((one) => one.at(-1)!.property);
    for (const parameter of parameters.filter((one) => one.place === place))
      found.push(...(await findInClass(parameter, properties)));
  }
  return found;
}

/** A `@Transform()` may or may not mend class-transformer's conversion, so each field is tested. */
async function findInClass(
  { place, key, type, pipes }: Parameter,
  booleans: readonly Field[][],
): Promise<FoundAlwaysTrue[]> {
  const { source = type, validation } = readPipes(pipes.filter(passesOnConverted));
  if (typeof source !== 'function' || validation.length === 0) return [];
  const options = validation[0]?.transformOptions as
    { enableImplicitConversion?: boolean } | undefined;
  // A keyed parameter is the field of that name, and its class describes what is below it.
  const above = key ? 1 : 0;
  // JSON has a real `false`, so test its fields only if they are known to be converted.
  const paths = booleans.filter(
    (path) =>
      (!key || (path.length > 1 && path[0]!.name === key)) &&
      (path[0]!.textual || options?.enableImplicitConversion || isCoerced(path)),
  );
  const transformer = paths[0] && (await findPeer(() => import('class-transformer')));
  const convert = (plain: unknown): unknown =>
    transformer?.plainToInstance(source as Type, plain, options);

  return paths
    .filter((path) => readsAsTrue(path.slice(above), convert))
    .map((path) => {
      const label = [source.name, ...path.slice(above).map(({ property }) => property)].join('.');
      return { place, path, label, advice: CLASS_ADVICE };
    });
}

function isCoerced(path: readonly Field[]): boolean {
  const { shape } = path.at(-1)!;
  return !!(shape.items ?? shape).isCoerced;
}

/** The path to each boolean field, through nested objects and lists. */
function pathsToBooleans({ object }: Shape, holders: readonly ObjectShape[] = []): Field[][] {
  if (!object || holders.length >= MAX_STEPS || holders.includes(object)) return [];
  return [...object.arguments.values()].flatMap((field) => {
    const shape = field.shape.items ?? field.shape;
    if (shape.type === 'boolean') return [[field]];
    return pathsToBooleans(shape, [...holders, object]).map((path) => [field, ...path]);
  });
}

function readsAsTrue(path: readonly Field[], convert: (plain: unknown) => unknown): boolean {
  const plain = path.reduceRight<unknown>(
    (inner, { name, shape }) => ({ [name]: shape.type === 'array' ? [inner] : inner }),
    'false',
  );
  try {
    const value = path.reduce(
      (holder, { name, property = name }) =>
        [(holder as Record<string, unknown> | undefined)?.[property]].flat()[0],
      convert(plain),
    );
    return value === true;
  } catch {
    // The app's transform probably needs the other fields.
    return false;
  }
}
