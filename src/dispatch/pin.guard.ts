import { NotFoundException, type CanActivate, type ExecutionContext } from '@nestjs/common';
import type { Target } from '../routing/target.js';
import { dispatchOf, type Dispatch, type GuardTrial } from './dispatch.js';
import { isHandlerOf, isPrivate } from './handler-marks.js';

/** Tells the pin from the app's own guards, in either build of this package. */
export const PIN_GUARD = Symbol.for('nestjs-mcp-controllers:pin');

interface RoutedRequest {
  method: string;
  url: string;
  body?: unknown;
  params: Record<string, string | string[] | undefined>;
}

function isOwnHandler({ route }: Target, context: ExecutionContext): boolean {
  // Inherited methods share one function, so the class must agree too.
  return context.getClass() === route.type && isHandlerOf(route, context.getHandler());
}

function hasOwnParams({ handler, bound: { params } }: Dispatch, request: RoutedRequest): boolean {
  let wildcards = 0;
  return handler.target.template.parameters.every(({ name, wildcard }) => {
    // Fastify calls a wildcard `*`, and Express 4 numbers them.
    const unnamed = wildcard ? (request.params['*'] ?? request.params[wildcards++]) : undefined;
    const routed = request.params[name] ?? unnamed;
    return [routed ?? ''].flat().join('/') === (Object.hasOwn(params, name) ? params[name] : '');
  });
}

/**
 * The first of the app's guards. It refuses a call that has reached another handler than its own, and
 * a request from the network that has reached a standalone handler.
 */
export const pinGuard: CanActivate & { [PIN_GUARD]: true } = {
  [PIN_GUARD]: true,
  canActivate(context: ExecutionContext): boolean {
    if (context.getType() !== 'http') return true;
    const request = context.getArgByIndex<RoutedRequest>(0);
    const dispatch = dispatchOf(request);
    if (!dispatch && !isPrivate(context.getHandler(), request.url)) return true;

    if (
      !dispatch ||
      !isOwnHandler(dispatch.handler.target, context) ||
      (dispatch.handler.target.ambiguous && !hasOwnParams(dispatch, request))
    ) {
      if (dispatch) dispatch.stage = 'misrouted';
      throw new NotFoundException(`Cannot ${request.method} ${request.url}`);
    }
    if (dispatch.stage === 'sent') {
      dispatch.stage = 'pinned';
      dispatch.handler.beforeGuards?.(request, dispatch);
      if (dispatch.trial) noteReadsOfItem(request, dispatch.trial);
    }
    return true;
  },
};

/** The parts of a request that differ from one listed item to the next. */
const ITEM_KEYS = ['params', 'query', 'body', 'url', 'originalUrl'];

function noteReadsOfItem(request: RoutedRequest & { raw?: object }, trial: GuardTrial): void {
  for (const target of [request, request.raw ?? {}] as Record<string, unknown>[]) {
    for (const key of ITEM_KEYS) {
      let value = target[key];
      Object.defineProperty(target, key, {
        configurable: true,
        get: () => ((trial.dependsOnItem ||= !trial.isAdmitted), value),
        set: (given: unknown) => (value = given),
      });
    }
  }
}
