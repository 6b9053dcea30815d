import type { Type } from '@nestjs/common';
import { classChain } from '../../common/classes.js';
import type { ValidationSettings } from '../../nest/pipes.js';
import type { Direction } from '../shape.js';

interface Visibility {
  readonly options?: {
    readonly name?: string;
    readonly groups?: readonly string[];
    readonly since?: number;
    readonly until?: number;
    readonly toClassOnly?: boolean;
    readonly toPlainOnly?: boolean;
  };
}

export interface TypeMetadata {
  readonly typeFunction?: (help: object) => unknown;
  readonly options?: {
    readonly discriminator?: {
      readonly property: string;
      readonly subTypes: readonly { readonly name: string; readonly value: Type }[];
    };
  };
}

/** class-transformer's `PLAIN_TO_CLASS` and `CLASS_TO_PLAIN`. */
export const TRANSFORMATION_TYPES = { input: 0, output: 1 };

type ByClass = ReadonlyMap<Type, ReadonlyMap<string | undefined, unknown>>;

export interface TransformerStorage {
  readonly _typeMetadatas: ByClass;
  readonly _exposeMetadatas: ByClass;
  readonly _transformMetadatas: ByClass;
  findTypeMetadata(type: Type, property: string): TypeMetadata | undefined;
  findExposeMetadata(type: Type, property: string): Visibility | undefined;
  findExcludeMetadata(type: Type, property: string): Visibility | undefined;
  findTransformMetadatas(type: Type, property: string, transformation: number): Transform[];
  getStrategy(type: Type): string;
}

export interface TransformContext {
  readonly direction: Direction;
  /** The settings of each `ValidationPipe` that the value passes, or the defaults if there is none. */
  readonly pipes: readonly ValidationSettings[];
  readonly transformer: TransformerStorage | undefined;
}

/** The properties that have `@Type()`, `@Expose()` or `@Transform()`. */
export function transformedProperties(type: Type, { transformer }: TransformContext): string[] {
  if (!transformer) return [];
  const { _typeMetadatas, _exposeMetadatas, _transformMetadatas } = transformer;
  const properties: (string | undefined)[] = [];
  for (const at of classChain(type)) {
    for (const byClass of [_typeMetadatas, _exposeMetadatas, _transformMetadatas])
      properties.push(...(byClass.get(at)?.keys() ?? []));
  }
  return properties.filter((property) => typeof property === 'string');
}

export interface Transform extends Visibility {
  readonly transformFn: (given: object) => unknown;
}

/** The `@Transform()` uses that run on the property in the context's direction, in their order. */
export function readTransforms(
  type: Type,
  property: string,
  { transformer, direction }: TransformContext,
): Transform[] {
  const all = transformer?.findTransformMetadatas(type, property, TRANSFORMATION_TYPES[direction]);
  return all ?? [];
}

function appliesTo(direction: Direction, metadata: Visibility | undefined): boolean {
  const { toClassOnly = false, toPlainOnly = false } = metadata?.options ?? {};
  return !!metadata && (toClassOnly === toPlainOnly || toClassOnly === (direction === 'input'));
}

export interface PropertyExposure {
  /** The key in the JSON. */
  readonly name: string;
  readonly isDropped: boolean;
  /** Shown only to some groups. */
  readonly isConditional: boolean;
  /** class-transformer overwrites the initial value with `undefined` when the key is missing. */
  readonly losesDefault: boolean;
}

/** What `@Expose()` and `@Exclude()` do to a property in the context's direction. */
export function readExposure(
  type: Type,
  property: string,
  context: TransformContext,
): PropertyExposure {
  const isInput = context.direction === 'input';
  const settings = context.pipes.find((pipe) => pipe.transformOptions)?.transformOptions ?? {};
  const storage = settings.ignoreDecorators ? undefined : context.transformer;

  const expose = storage?.findExposeMetadata(type, property);
  const isExposed = appliesTo(context.direction, expose);
  const own = storage?.getStrategy(type) ?? 'exposeAll';
  const strategy = own === 'none' ? settings.strategy : own;
  const needsExpose = strategy === 'excludeAll' || (storage && settings.excludeExtraneousValues);
  const groups = expose?.options?.groups ?? [];
  const isInGroup = groups.length === 0 || groups.some((one) => settings.groups?.includes(one));
  const { since, until } = expose?.options ?? {};
  const { version } = settings;
  const isInVersion =
    version === undefined || (version >= (since || -Infinity) && version < (until || Infinity));
  const name = (isExposed || !isInput ? expose?.options?.name : undefined) ?? property;
  const hasPrefix = (prefix: string): boolean => (isInput ? name : property).startsWith(prefix);
  return {
    name,
    isDropped:
      context.pipes.some((pipe) => pipe.transformOptions?.excludePrefixes?.some(hasPrefix)) ||
      !isInVersion ||
      appliesTo(context.direction, storage?.findExcludeMetadata(type, property)) ||
      (!!needsExpose && !isExposed) ||
      (isInput && !isInGroup),
    isConditional: groups.length > 0,
    losesDefault:
      isExposed && !settings.exposeDefaultValues && settings.exposeUnsetFields !== false,
  };
}
