import { RouterExecutionContext } from '@nestjs/core/router/router-execution-context.js';

const PATCHED = Symbol.for('nestjs-mcp-controllers:before-handler');

type ApplyPipes = (args: unknown[], request: unknown, response: unknown, next: unknown) => unknown;

const prototype = RouterExecutionContext.prototype as unknown as {
  createPipesFn?(this: unknown, ...args: unknown[]): ApplyPipes | null;
};

/**
 * Adds a step between a route's pipes and its handler, where Nest has no hook. It applies to routes
 * mounted from now on. If `stepFor` returns nothing for a request, that request is not delayed.
 */
export function addStepBeforeHandlers(
  stepFor: (request: unknown) => (() => Promise<void>) | undefined,
): void {
  // oxlint-disable-next-line typescript/unbound-method -- It is called with its own `this`.
  const { createPipesFn } = prototype;
  if (!createPipesFn || hasStepBeforeHandlers()) return;
  Object.defineProperty(prototype, PATCHED, { value: true });
  prototype.createPipesFn = function (...options) {
    const applyPipes = createPipesFn.apply(this, options);
    return (args, request, response, next) => {
      const applied = applyPipes?.(args, request, response, next);
      const step = stepFor(request);
      return step ? Promise.resolve(applied).then(step) : applied;
    };
  };
}

export const hasStepBeforeHandlers = (): boolean => PATCHED in prototype;
