import type { Type } from '@nestjs/common';
import { findPeer } from '../../common/load-peer.js';
import { passesOnConverted } from '../../nest/pipes.js';
import type { Field, ObjectShape, Shape } from '../../schema/shape.js';
import type { AlwaysTrue } from '../binding/binding.interface.js';
import type { Parameter } from './handler.metadata.js';
import { readPipes } from './pipe-rules.js';
import type { PlaceShapes } from './read-places.js';
import type { SignatureContext } from './signature-context.js';

/** Limits the depth, because classes that refer to each other have very many paths. */
const MAX_STEPS = 3;

/**
 * Finds booleans for which the text `false` becomes `true`. class-transformer converts with
 * `Boolean()` under `enableImplicitConversion` or `@Type(() => Boolean)`. A `@Transform()` may or
 * may not fix that, so each field is tested.
 */
export async function findAlwaysTrue(
  parameters: readonly Parameter[],
  shapes: PlaceShapes,
  { cache, warn }: SignatureContext,
): Promise<AlwaysTrue[]> {
  const found: AlwaysTrue[] = [];
  for (const { place, key, type, pipes } of parameters) {
    if (place === 'params') continue;
    const { source = type, validation } = readPipes(pipes.filter(passesOnConverted));
    if (typeof source !== 'function' || validation.length === 0) continue;
    const options = validation[0]?.transformOptions as
      { enableImplicitConversion?: boolean } | undefined;
    // A keyed parameter is the field of that name, and its class describes what is below it.
    const above = key ? 1 : 0;
    // JSON has a real `false`, so test its fields only under implicit conversion.
    const paths = pathsToBooleans(shapes.get(place) ?? {}).filter(
      (path) =>
        (!key || (path.length > 1 && path[0]!.name === key)) &&
        (path[0]!.textual || options?.enableImplicitConversion),
    );
    const transformer = paths[0] && (await findPeer(() => import('class-transformer')));
    const convert = (plain: unknown): unknown =>
      transformer?.plainToInstance(source as Type, plain, options);

    for (const path of paths.filter((one) => readsAsTrue(one.slice(above), convert))) {
      found.push({ place, path });
      if (!path[0]!.textual) continue;
      const name = [source.name, ...path.slice(above).map(({ property }) => property)].join('.');
      const text =
        `\`false\` for ${name} arrives as \`true\`, as over HTTP, since ` +
        '`enableImplicitConversion` and @Type(() => Boolean) make any text true. ' +
        "Add @Transform(({ obj, key }) => obj[key] === 'true').";
      if (!cache.warned.has(text)) warn('false-as-true', text);
      cache.warned.add(text);
    }
  }
  return found;
}

/** The path to each boolean property of a class, through nested objects and lists. */
function pathsToBooleans({ object }: Shape, holders: readonly ObjectShape[] = []): Field[][] {
  if (!object || holders.length >= MAX_STEPS || holders.includes(object)) return [];
  return [...object.arguments.values()].flatMap((field) => {
    const shape = field.shape.items ?? field.shape;
    if (shape.type === 'boolean') return field.property ? [[field]] : [];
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
