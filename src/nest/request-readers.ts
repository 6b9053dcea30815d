import type { Type } from '@nestjs/common';
import { INTERCEPTORS_METADATA, ROUTE_ARGS_METADATA } from '@nestjs/common/constants.js';
import { RouteParamtypes } from '@nestjs/common/enums/route-paramtypes.enum.js';
import { classChain } from '../common/classes.js';
import { codeWithParameter } from './parameter-code.js';

type Recorded = Record<string, { index: number; data?: unknown; factory?: () => unknown }>;

/** The ways in which a handler reads its request, other than `@Body()`, `@Query()` and `@Param()`. */
export interface RequestReaders {
  /** The header names in `@Headers(name)` parameters, in lower case. */
  readonly headers: readonly string[];
  readonly takesRawBody: boolean;
  /** The method's source, if it takes `@Req()`, with that parameter renamed to `req`. */
  readonly requestCode: string | undefined;
  /** The method's source with `@Headers()` renamed to `req.headers`, and with `@Res()` to `res`. */
  readonly otherCode: readonly string[];
  /** The source of each custom parameter decorator on the method. See `readDecoratorCode`. */
  readonly decoratorCode: readonly string[];
  /**
   * Whether this is the list route of `@dataui/crud`. That library documents the route's query only
   * when `@nestjs/swagger` has no `exports` map.
   */
  readonly isCrudList: boolean;
  /** The handler's route in a ts-rest contract. */
  readonly contract: { readonly body?: unknown; readonly query?: unknown } | undefined;
}

export function findRequestReaders(type: Type, methodName: string): RequestReaders {
  const method: () => unknown = type.prototype[methodName];
  const recorded: Recorded = Reflect.getMetadata(ROUTE_ARGS_METADATA, type, methodName) ?? {};
  const ids = Object.keys(recorded);
  const filterByKind = (kind: RouteParamtypes): Recorded[string][] =>
    ids.filter((id) => id.startsWith(`${kind}:`)).map((id) => recorded[id]!);
  const readCode = (kind: RouteParamtypes, name: string): string[] =>
    filterByKind(kind).flatMap(({ index, data }) =>
      data ? [] : codeWithParameter(method, index, name),
    );
  const contractKey = Reflect.getMetadataKeys(method).find(
    (key) => typeof key === 'symbol' && key.description === 'ts-rest-app-route',
  );
  const contract = contractKey && Reflect.getMetadata(contractKey, method);
  return {
    headers: filterByKind(RouteParamtypes.HEADERS).flatMap(({ data }) =>
      typeof data === 'string' ? data.toLowerCase() : [],
    ),
    takesRawBody: filterByKind(RouteParamtypes.RAW_BODY).length > 0,
    requestCode: readCode(RouteParamtypes.REQUEST, 'req')[0],
    otherCode: [
      ...readCode(RouteParamtypes.HEADERS, 'req.headers'),
      ...readCode(RouteParamtypes.RESPONSE, 'res'),
    ],
    decoratorCode: Object.values(recorded).flatMap(({ factory, data }) =>
      factory ? readDecoratorCode(factory, data) : [],
    ),
    isCrudList: Reflect.getMetadata('NESTJSX_ACTION_NAME_METADATA', method) === 'Read-All',
    contract: contract?.appRoute ?? contract,
  };
}

/**
 * A decorator's source, with each key that is known written as a property: `request['query']` as
 * `request.query`, and so `request[part]` too if the decorator was given `'query'` as `part`.
 */
function readDecoratorCode(factory: () => unknown, data: unknown): string {
  const code = codeWithParameter(factory, 0, 'data');
  const given = typeof data === 'string' ? code.replaceAll('[data]', () => `['${data}']`) : code;
  return given.replace(/(?<=[\w)])\[(['"])(\w+)\1\]/g, '.$2');
}

/** Whether `@dataui/crud` parses the query, on a route that it made or on one of the app's own. */
export const parsesCrudQuery = (owners: readonly object[]): boolean =>
  owners
    .flatMap((owner): object[] => Reflect.getMetadata(INTERCEPTORS_METADATA, owner) ?? [])
    .flatMap((one) => classChain((typeof one === 'function' ? one : one.constructor) as Type))
    .some(({ name }) => name === 'CrudRequestInterceptor');

/** The media types in `@ApiConsumes()`: the method's, or else its class's. */
export const documentedMediaTypes = (owners: readonly object[]): string[] =>
  owners.map((owner) => Reflect.getMetadata('swagger/apiConsumes', owner)).findLast(Boolean) ?? [];

/** The `@ApiHeader()` options on a class. Swagger stores them apart from those on a method. */
export const readClassHeaders = (type: Type): Readonly<Record<string, unknown>>[] =>
  Reflect.getMetadata('swagger/apiHeaders', type) ?? [];
