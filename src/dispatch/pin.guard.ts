import { NotFoundException, type CanActivate, type ExecutionContext } from '@nestjs/common';
import type { Target } from '../routing/target.js';
import { findDispatch, type Dispatch, type GuardTrial } from './dispatch.js';
import { isRouteHandler, isPrivate } from './handler-marks.js';

/** Identifies `pinGuard` among the app's guards, in both the ESM and the CommonJS build. */
export const PIN_GUARD = Symbol.for('nestjs-mcp-controllers:pin');

interface RoutedRequest {
  method: string;
  url: string;
  body?: unknown;
  params: Record<string, string | string[] | undefined>;
}

function isOwnHandler({ route }: Target, context: ExecutionContext): boolean {
  // Inherited methods share one function, so the class must agree too.
  return context.getClass() === route.type && isRouteHandler(route, context.getHandler());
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
 * Pins each call to its intended handler. It runs before the app's own guards, and answers 404 to a
 * call that the router sent to another handler, and to a network request for a private route.
 */
export const pinGuard: CanActivate & { [PIN_GUARD]: true } = {
  [PIN_GUARD]: true,
  canActivate(context: ExecutionContext): boolean {
    if (context.getType() !== 'http') return true;
    const request = context.getArgByIndex<RoutedRequest>(0);
    const dispatch = findDispatch(request);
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
      if (dispatch.trial) trackItemReads(request, dispatch.trial);
    }
    return true;
  },
};

/** The request fields that differ between the items of a resource list. */
const ITEM_KEYS = ['params', 'query', 'body', 'url', 'originalUrl'];

/** Installs getters that record in `trial` whether a guard reads one of `ITEM_KEYS`. */
function trackItemReads(request: RoutedRequest & { raw?: object }, trial: GuardTrial): void {
  for (const target of [request, request.raw ?? {}] as Record<string, unknown>[]) {
    for (const key of ITEM_KEYS) {
      let value = target[key];
      Object.defineProperty(target, key, {
        configurable: true,
        get: () => ((trial.dependsOnItem ||= !trial.isAdmitted), value),
        set(given: unknown) {
          value = given;
        },
      });
    }
  }
}
