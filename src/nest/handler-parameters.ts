import type { Type } from '@nestjs/common';
import { ROUTE_ARGS_METADATA } from '@nestjs/common/constants.js';
import { RouteParamtypes } from '@nestjs/common/enums/route-paramtypes.enum.js';

export interface HandlerParameter {
  readonly index: number;
  readonly kind: 'params' | 'query' | 'body' | 'file' | 'files' | 'response' | 'other';
  /** The `id` of `@Param('id')`. It is absent when the parameter takes the whole object. */
  readonly key: string | undefined;
  readonly type: unknown;
  /** Nest 12's `{ schema }`. */
  readonly schema: unknown;
  readonly pipes: readonly object[];
}

type Recorded = Record<
  string,
  { index: number; data?: unknown; pipes?: readonly object[]; schema?: unknown }
>;

const KINDS: Record<string, HandlerParameter['kind']> = {
  [RouteParamtypes.PARAM]: 'params',
  [RouteParamtypes.QUERY]: 'query',
  [RouteParamtypes.BODY]: 'body',
  [RouteParamtypes.FILE]: 'file',
  [RouteParamtypes.FILES]: 'files',
  [RouteParamtypes.RESPONSE]: 'response',
};

/** The decorated parameters of a method, in order. */
export function readHandlerParameters(owner: Type, methodName: string): HandlerParameter[] {
  const types: unknown[] =
    Reflect.getMetadata('design:paramtypes', owner.prototype, methodName) ?? [];
  const recorded: Recorded = Reflect.getMetadata(ROUTE_ARGS_METADATA, owner, methodName) ?? {};
  return Object.entries(recorded)
    .sort(([, a], [, b]) => a.index - b.index)
    .map(([id, { index, data, pipes = [], schema }]) => ({
      index,
      kind: KINDS[id.slice(0, id.indexOf(':'))] ?? 'other',
      key: typeof data === 'string' && data ? data : undefined,
      type: types[index],
      schema,
      pipes,
    }));
}

/** Decorates the parameters of a method created at run time, which has no compiler metadata. */
export function decorateParameters(owner: Type, name: string, all: ParameterDecorator[]): void {
  Reflect.defineMetadata(
    'design:paramtypes',
    all.map(() => Object),
    owner.prototype,
    name,
  );
  all.forEach((decorate, index) => decorate(owner.prototype, name, index));
}
