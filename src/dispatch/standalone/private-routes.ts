import type { CallHandler, ExecutionContext, NestInterceptor } from '@nestjs/common';
import type { ModulesContainer } from '@nestjs/core';
import { Observable } from 'rxjs';
import { readDeclarations } from '../../decorators/declaration.js';
import { listControllers } from '../../nest/container.js';
import { addEnhancers, addUndocumentedPost, hasPath } from '../../nest/metadata.js';
import { findDispatch } from '../dispatch.js';
import { markPrivate, PRIVATE_PATH } from '../handler-marks.js';
import { pinGuard } from '../pin.guard.js';

/**
 * Our own `map`: rxjs 7.1 exports its operators from a folder, which an ES module cannot import.
 */
const map = (
  source: Observable<unknown>,
  change: (value: unknown) => unknown,
): Observable<unknown> =>
  new Observable((subscriber) =>
    source.subscribe({
      next(value) {
        try {
          subscriber.next(change(value));
        } catch (error) {
          subscriber.error(error);
        }
      },
      error: (error: unknown) => subscriber.error(error),
      complete: () => subscriber.complete(),
    }),
  );

/** The innermost interceptor: next to the pipes on the way in, and to the handler on the way out. */
const standaloneInterceptor: NestInterceptor = {
  async intercept(context: ExecutionContext, next: CallHandler): Promise<Observable<unknown>> {
    const request = context.getArgByIndex<{ body: unknown }>(0);
    const dispatch = context.getType() === 'http' ? findDispatch(request) : undefined;
    if (!dispatch?.handler.beforeInterceptors) return next.handle();
    await dispatch.handler.beforePipes?.(request, dispatch);
    return map(next.handle(), (value) => dispatch.handler.beforeInterceptors!(value, dispatch));
  },
};

/** Prepares a method that has no route to serve MCP calls, and to refuse any other request. */
export function makePrivate(method: object): void {
  // The guard goes on the method itself, because a second app may mount the same class without
  // McpModule's global guard.
  if (markPrivate(method)) addEnhancers(method, pinGuard, standaloneInterceptor);
}

/**
 * Gives a private route to each decorated controller method that has no route. Nest binds
 * `forRoutes(Controller)` middleware to paths, so that middleware runs only if there is a route.
 */
export function addPrivateRoutes(modules: ModulesContainer): void {
  for (const type of listControllers(modules)) {
    for (const { methodName } of readDeclarations(type)) {
      const method: object = type.prototype[methodName];
      if (hasPath(method)) continue;
      makePrivate(method);
      const segment = methodName.replace(/\W/g, (character) => `-${character.charCodeAt(0)}`);
      addUndocumentedPost(method, `${PRIVATE_PATH}/${type.name.replace(/\W/g, '')}/${segment}`);
    }
  }
}
