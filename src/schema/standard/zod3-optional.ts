import type { Direction } from '../shape.js';
import type { Zod3Definition, Zod3Schema } from './zod3.interface.js';

const OPTIONAL = new Set(
  ['Any', 'Catch', 'Default', 'Optional', 'Undefined', 'Unknown', 'Void'].map((one) => `Zod${one}`),
);

/** The schema that a wrapper, such as `.nullable()` or `.refine()`, was put around. */
export function unwrapZod3(def: Zod3Definition, direction: Direction): Zod3Schema | undefined {
  if (def.typeName === 'ZodEffects') return def.schema;
  if (def.typeName === 'ZodBranded') return def.type;
  if (def.typeName === 'ZodLazy') return def.getter();
  if (def.typeName === 'ZodPipeline') return direction === 'input' ? def.in : def.out;
  return def.innerType;
}

/** Zod's own `isOptional()` parses `undefined`, which would run the app's refinements at boot. */
export function isOptionalInZod3({ _def: def }: Zod3Schema, direction: Direction): boolean {
  if (OPTIONAL.has(def.typeName)) return true;
  if (def.typeName === 'ZodUnion')
    return [...def.options.values()].some((one) => isOptionalInZod3(one, direction));
  // This is how `z.custom()` and `z.instanceof()` are built.
  if (def.effect?.type === 'refinement' && def.schema._def.typeName === 'ZodAny') return false;
  const inner = unwrapZod3(def, direction);
  return !!inner && isOptionalInZod3(inner, direction);
}
