import { InterceptorsConsumer } from '@nestjs/core/interceptors/interceptors-consumer.js';

const PATCHED = Symbol.for('nestjs-mcp-controllers:around-handler');

/** Runs a route's pipes and then its handler. It gives what the handler returned. */
export type RunHandler = () => Promise<unknown>;

/**
 * Lets `wrap` replace the function that a route's innermost interceptor calls. An interceptor of our
 * own would run outside those of the controller, and could not tell their errors from the handler's.
 */
export function wrapHandlers(
  wrap: (run: RunHandler, request: unknown, response: unknown) => RunHandler,
): void {
  const { prototype } = InterceptorsConsumer;
  if (PATCHED in prototype) return;
  Object.defineProperty(prototype, PATCHED, { value: true });
  const intercept: InterceptorsConsumer['intercept'] = Reflect.get(prototype, 'intercept');
  InterceptorsConsumer.prototype.intercept = function (
    interceptors,
    args,
    instance,
    method,
    run,
    type,
  ) {
    const wrapped = type === 'http' ? wrap(run, args[0], args[1]) : run;
    return intercept.call(this, interceptors, args, instance, method, wrapped, type);
  };
}
