import { RequestMethod, type DynamicModule, type Type } from '@nestjs/common';
import * as keys from '@nestjs/common/constants.js';

// The metadata keys that Nest, Swagger, the compiler and this library write.
const FRAMEWORK_KEYS =
  /^(?:path|method|host|__.*|(?:design|self|optional|scope|nestjs-mcp-controllers):.*|swagger\/.*)$/;

const readList = <T = object>(key: string, owner: object): T[] =>
  Reflect.getMetadata(key, owner) ?? [];

export const readDeclaredGuards = (owner: object): object[] =>
  readList(keys.GUARDS_METADATA, owner);
export const readDeclaredPipes = (owner: object): object[] => readList(keys.PIPES_METADATA, owner);
export const hasPath = (owner: object): boolean => Reflect.hasMetadata(keys.PATH_METADATA, owner);
export const isSse = (method: object): boolean => !!Reflect.getMetadata(keys.SSE_METADATA, method);

/** The path or paths in `@Controller()`, or in `@Get()` and its kin. */
export const readPaths = (owner: object): unknown => Reflect.getMetadata(keys.PATH_METADATA, owner);
export const readVersions = (owner: object): unknown =>
  Reflect.getMetadata(keys.VERSION_METADATA, owner);

/** Such as `GET`. */
export const readVerb = (method: object): string | undefined =>
  RequestMethod[Reflect.getMetadata(keys.METHOD_METADATA, method)];

/** How many parameters the compiler recorded for a method. */
export const countParameters = (owner: Type, methodName: string): number | undefined =>
  Reflect.getMetadata('design:paramtypes', owner.prototype, methodName)?.length;

/** The status in `@HttpCode()`. */
export const readHttpCode = (method: object): number | undefined =>
  Reflect.getMetadata(keys.HTTP_CODE_METADATA, method);

/** The options of `@SerializeOptions()`. `schema` exists from Nest 12. */
export const readSerializerOptions = (
  owner: object,
): { schema?: unknown; excludePrefixes?: string[]; version?: number } | undefined =>
  Reflect.getMetadata('class_serializer:options', owner);

/** The type that the compiler recorded for a property, or for what a method returns. */
export const readDesignType = (
  owner: Type,
  member: string,
  of: 'type' | 'returntype' = 'type',
): Type | undefined => Reflect.getMetadata(`design:${of}`, owner.prototype, member);

export const isModuleClass = (type: object): boolean =>
  Object.values(keys.MODULE_METADATA).some((key) => Reflect.hasMetadata(key, type));
export const readModuleImports = (module: object): unknown[] =>
  readList(keys.MODULE_METADATA.IMPORTS, module);

export function readModuleExports(module: unknown): unknown[] {
  const { module: type = module, exports = [] } = module as Partial<DynamicModule>;
  return [...exports, ...readList(keys.MODULE_METADATA.EXPORTS, type as object)];
}

/** The metadata that the app's own decorators, such as `@Roles()`, set on a class or method. */
export function readAppMetadata(owner: object): [key: string, value: unknown][] {
  return Reflect.getMetadataKeys(owner)
    .filter((key) => !FRAMEWORK_KEYS.test(String(key)))
    .map((key) => [String(key), Reflect.getMetadata(key, owner)]);
}

export function copyMetadata(from: object, to: object): void {
  for (const key of Reflect.getMetadataKeys(from)) {
    Reflect.defineMetadata(key, Reflect.getMetadata(key, from), to);
  }
}

/** Puts a guard ahead of a method's own guards, and an interceptor after its own interceptors. */
export function addEnhancers(method: object, guard: object, interceptor: object): void {
  const interceptors = [...readList(keys.INTERCEPTORS_METADATA, method), interceptor];
  Reflect.defineMetadata(keys.GUARDS_METADATA, [guard, ...readDeclaredGuards(method)], method);
  Reflect.defineMetadata(keys.INTERCEPTORS_METADATA, interceptors, method);
}

/** Does what `@Post(path)` and `@ApiExcludeEndpoint()` do. */
export function addUndocumentedPost(method: object, path: string): void {
  Reflect.defineMetadata(keys.PATH_METADATA, path, method);
  Reflect.defineMetadata(keys.METHOD_METADATA, RequestMethod.POST, method);
  Reflect.defineMetadata('swagger/apiExcludeEndpoint', { disable: true }, method);
}

/** As `Reflector.getAllAndOverride()`: the method's value, or else its class's. */
export function readOverridingMetadata(key: unknown, type: Type, methodName: string): unknown {
  const own = Reflect.getMetadata(key, type.prototype[methodName]);
  return own === undefined ? Reflect.getMetadata(key, type) : own;
}

/** The metadata keys that mark a class or method as the handler of a non-HTTP transport. */
const OTHER_TRANSPORTS = {
  'graphql:resolver_type': 'a GraphQL resolver',
  'graphql:resolver_name': 'a GraphQL resolver',
  'websockets:is_gateway': 'a WebSocket gateway',
  'websockets:message_mapping': 'a WebSocket gateway',
  'microservices:pattern': 'a message handler',
};

export const findOtherTransport = (type: Type, methodName: string): string | undefined =>
  Object.entries(OTHER_TRANSPORTS).find(([key]) =>
    [type, type.prototype[methodName]].some((owner) => Reflect.hasMetadata(key, owner)),
  )?.[1];
