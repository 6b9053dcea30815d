import type { Type } from '@nestjs/common';
import { classChain } from '../common/classes.js';

/** The options of `@ApiProperty()`, `@ApiQuery()` and similar decorators. */
export type SwaggerOptions = Readonly<Record<string, unknown>>;

const PROPERTY = 'swagger/apiModelProperties';
const PROPERTIES = 'swagger/apiModelPropertiesArray';
const HIDDEN = 'swagger/apiModelPropertyHidden';
const EXTRA_MODELS = 'swagger/apiExtraModels';
const PLUGIN_FACTORY = '_OPENAPI_METADATA_FACTORY';

/** The CLI plugin's metadata for this class, without inherited members, by property or method. */
export function readPluginMetadata(type: Type): Record<string, SwaggerOptions> {
  if (!Object.hasOwn(type, PLUGIN_FACTORY)) return {};
  return (type as unknown as Record<typeof PLUGIN_FACTORY, () => Record<string, SwaggerOptions>>)[
    PLUGIN_FACTORY
  ]();
}

/** Each documented property. A subclass wins over its base, and a decorator over the plugin. */
export function documentedProperties(type: Type): Map<string, SwaggerOptions> {
  const properties = new Map<string, SwaggerOptions>();
  const add = (key: string, options: SwaggerOptions | undefined): void => {
    properties.set(key, { ...properties.get(key), ...options });
  };
  for (const at of classChain(type)) {
    const plugin = readPluginMetadata(at);
    for (const [key, options] of Object.entries(plugin)) add(key, options);
    for (const entry of (Reflect.getMetadata(PROPERTIES, at.prototype) ?? []) as string[]) {
      const key = entry.slice(1);
      const own = Reflect.getOwnMetadata(PROPERTY, at.prototype, key) as SwaggerOptions | undefined;
      if (!own) continue;
      // Without `type`, the decorator records the compiler's type. The plugin's is more precise.
      const isInferred = own.type === Reflect.getMetadata('design:type', at.prototype, key);
      const type = (isInferred && plugin[key]?.type) || own.type;
      add(key, { required: plugin[key]?.required, ...own, type });
    }
  }
  return properties;
}

export function isHiddenProperty(type: Type, property: string): boolean {
  for (const { prototype } of classChain(type).reverse()) {
    if (Reflect.getOwnMetadata(HIDDEN, prototype, property)) return true;
    if (Reflect.hasOwnMetadata(PROPERTY, prototype, property)) return false;
  }
  return false;
}

/** Whether a mapped type such as `PartialType()` created this class, judging by its names. */
export function isMappedType(type: Type): boolean {
  // Swagger 11 renames its class to such as `PickUserName`, but the source keeps the first name.
  if (
    /^class (?:(?:Deep)?Partial|Pick|Omit)TypeClass\b/.test(Function.prototype.toString.call(type))
  )
    return true;
  // Swagger 12 gives the name through a getter.
  if (Object.getOwnPropertyDescriptor(type, 'name')?.get) return true;
  if (/^(?:(?:Deep)?Partial|Pick|Omit)(?:TypeClass|ClassType)|^Intersection[A-Z]/.test(type.name))
    return true;
  // @nestjs/mapped-types calls its class `PartialUserDto`. The CLI plugin never sees that one.
  return /^Partial[A-Z]/.test(type.name) && !Object.hasOwn(type, PLUGIN_FACTORY);
}

/** Whether the CLI plugin processed this class. A mapped type has such metadata even without it. */
export const hasPluginMetadata = (type: Type): boolean =>
  Object.hasOwn(type, PLUGIN_FACTORY) && !isMappedType(type);

export const readExtraModels = (owner: object): Type[] =>
  Reflect.getMetadata(EXTRA_MODELS, owner) ?? [];

/** The types that Swagger's decorators on a controller or a method name. */
export function documentedTypes(owner: object): unknown[] {
  const uses = ['swagger/apiParameters', 'swagger/apiResponse'].flatMap((key) =>
    Object.values<SwaggerOptions>(Reflect.getMetadata(key, owner) ?? {}),
  );
  return [...readExtraModels(owner), ...uses.map(({ type }) => type)];
}

/** The name of a class in a `$ref`: the one in `@ApiSchema()`, or else the class name. */
export function readModelName(model: Type): string {
  const uses: ({ name?: string } | undefined)[] =
    Reflect.getOwnMetadata('swagger/apiSchema', model) ?? [];
  return uses.at(-1)?.name ?? model.name;
}

/**
 * Returns a function that lists the `@ApiParam()`, `@ApiQuery()`, `@ApiBody()` or `@ApiHeader()`
 * options for one location (OpenAPI's `in`).
 */
export function createParameterLookup(
  owners: readonly object[],
): (place: string) => SwaggerOptions[] {
  const all: SwaggerOptions[] = [];
  for (const owner of owners)
    all.push(...(Reflect.getMetadata('swagger/apiParameters', owner) ?? []));
  return (place) => all.filter((one) => one.in === place);
}

/** From `@ApiOperation()`, or from the doc comment that Swagger's CLI plugin recorded. */
export function documentedDescription(type: Type, methodName: string): string | undefined {
  const decorated: SwaggerOptions | undefined = [type, type.prototype[methodName] ?? {}]
    .map((owner) => Reflect.getMetadata('swagger/apiOperation', owner))
    .findLast(Boolean);
  const commented = classChain(type)
    .map((one) => readPluginMetadata(one)[methodName])
    .findLast(Boolean);
  if (!decorated && !commented) return undefined;
  const parts = ['summary', 'description'].map((key) => decorated?.[key] || commented?.[key]);
  return (
    [...new Set(parts.filter((part) => typeof part === 'string' && part))].join('\n\n') || undefined
  );
}

/** From `@ApiTags()`, on the controller and on the method. */
export const documentedTags = (type: Type, methodName: string): string[] =>
  [type, type.prototype[methodName]].flatMap(
    (owner) => Reflect.getMetadata('swagger/apiUseTags', owner) ?? [],
  );

/** The names in `@ApiResponse({ headers })`, on the controller and on the method. */
export const documentedResponseHeaders = (type: Type, methodName: string): string[] =>
  [type, type.prototype[methodName]]
    .flatMap((owner) =>
      Object.values<SwaggerOptions>(Reflect.getMetadata('swagger/apiResponse', owner) ?? {}),
    )
    .flatMap(({ headers }) => Object.keys(headers ?? {}));
