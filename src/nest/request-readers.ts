import type { Type } from '@nestjs/common';
import { ROUTE_ARGS_METADATA } from '@nestjs/common/constants.js';
import { RouteParamtypes } from '@nestjs/common/enums/route-paramtypes.enum.js';
import { codeWithParameter } from './parameter-code.js';

type Recorded = Record<string, { index: number; data?: unknown; factory?: () => unknown }>;

/** The ways in which a handler reads its request, other than `@Body()`, `@Query()` and `@Param()`. */
export interface RequestReaders {
  /** The names in its `@Headers(name)`, in lower case. */
  readonly headers: readonly string[];
  readonly takesRawBody: boolean;
  /** The source of the method, if it takes `@Req()`, which is then called `req`. */
  readonly requestCode: string | undefined;
  /** The same for a whole `@Headers()` as `req.headers`, and for `@Res()` as `res`. */
  readonly otherCode: readonly string[];
  /** The source of each of its custom parameter decorators. */
  readonly decoratorCode: readonly string[];
  /** It is `@dataui/crud`'s list, which documents its query only on a Swagger with no `exports` map. */
  readonly isCrudList: boolean;
  /** Its route in a ts-rest contract. */
  readonly contract: { readonly body?: unknown; readonly query?: unknown } | undefined;
}

export function requestReadersOf(type: Type, methodName: string): RequestReaders {
  const method: () => unknown = type.prototype[methodName];
  const recorded: Recorded = Reflect.getMetadata(ROUTE_ARGS_METADATA, type, methodName) ?? {};
  const ids = Object.keys(recorded);
  const ofKind = (kind: RouteParamtypes): Recorded[string][] =>
    ids.filter((id) => id.startsWith(`${kind}:`)).map((id) => recorded[id]!);
  const codeOf = (kind: RouteParamtypes, name: string): string[] =>
    ofKind(kind).flatMap(({ index, data }) => (data ? [] : codeWithParameter(method, index, name)));
  const contractKey = Reflect.getMetadataKeys(method).find(
    (key) => typeof key === 'symbol' && key.description === 'ts-rest-app-route',
  );
  const contract = contractKey && Reflect.getMetadata(contractKey, method);
  return {
    headers: ofKind(RouteParamtypes.HEADERS).flatMap(({ data }) =>
      typeof data === 'string' ? data.toLowerCase() : [],
    ),
    takesRawBody: ofKind(RouteParamtypes.RAW_BODY).length > 0,
    requestCode: codeOf(RouteParamtypes.REQUEST, 'req')[0],
    otherCode: [
      ...codeOf(RouteParamtypes.HEADERS, 'req.headers'),
      ...codeOf(RouteParamtypes.RESPONSE, 'res'),
    ],
    decoratorCode: Object.values(recorded).flatMap(({ factory }) =>
      factory ? String(factory) : [],
    ),
    isCrudList: Reflect.getMetadata('NESTJSX_ACTION_NAME_METADATA', method) === 'Read-All',
    contract: contract?.appRoute ?? contract,
  };
}

/** The media types in `@ApiConsumes()`: the method's, or else its class's. */
export const documentedMediaTypes = (owners: readonly object[]): string[] =>
  owners.map((owner) => Reflect.getMetadata('swagger/apiConsumes', owner)).findLast(Boolean) ?? [];

/** The `@ApiHeader()` uses on a class, which Swagger keeps apart from a method's. */
export const classHeadersOf = (type: Type): Readonly<Record<string, unknown>>[] =>
  Reflect.getMetadata('swagger/apiHeaders', type) ?? [];
