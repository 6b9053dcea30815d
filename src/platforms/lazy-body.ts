import type { JsonBody } from './endpoint.interface.js';

const UNPARSED = Symbol('unparsed body');
const HIDDEN = Symbol('hidden body');

interface Request {
  [UNPARSED]: JsonBody;
  [HIDDEN]?: boolean;
  body?: unknown;
}

const settle = (request: Request, value: unknown): unknown =>
  Object.defineProperty(request, 'body', { value, writable: true }).body;

const LAZY: PropertyDescriptor & ThisType<Request> = {
  configurable: true,
  enumerable: true,
  get() {
    if (this[HIDDEN]) return undefined;
    return settle(this, this[UNPARSED].parse());
  },
  // Fastify assigns what its parser gave, which is nothing.
  set(value: unknown) {
    if (value !== undefined) settle(this, value);
  },
};

/**
 * Gives the MCP request a `body` that is parsed only if the app reads it. It is the app's own copy:
 * middleware that rewrites bodies gets its turn on the route's request.
 */
export function addLazyBody(request: object, body: JsonBody): void {
  (request as Request)[UNPARSED] = body;
  Object.defineProperty(request, 'body', LAZY);
}

/**
 * Route options that hide the body from Fastify's validation, which before 5.12 reads it even with
 * no schema. That step is synchronous: it starts after the route's own `preValidation` hook, and
 * checks the query after the body.
 */
export function hideBodyFromValidation(): object {
  let current: Request | undefined;
  return {
    preValidation(request: Request, _reply: unknown, done: () => void): void {
      (current = request)[HIDDEN] = true;
      done();
    },
    schema: { querystring: { type: 'object' }, hide: true },
    validatorCompiler: () => (): boolean => {
      if (current) current[HIDDEN] = false;
      current = undefined;
      return true;
    },
  };
}
