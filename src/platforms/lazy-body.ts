import type { JsonBody } from './endpoint.interface.js';

const UNPARSED = Symbol('unparsed body');
const HIDDEN = Symbol('hidden body');

interface Request {
  [UNPARSED]: JsonBody;
  [HIDDEN]?: boolean;
  body?: unknown;
}

const setBody = (request: Request, value: unknown): unknown =>
  Object.defineProperty(request, 'body', { value, writable: true }).body;

const LAZY: PropertyDescriptor & ThisType<Request> = {
  configurable: true,
  enumerable: true,
  get() {
    if (this[HIDDEN]) return undefined;
    return setBody(this, this[UNPARSED].parse());
  },
  // Ignore the `undefined` that Fastify assigns, which is what our body parser returned.
  set(value: unknown) {
    if (value !== undefined) setBody(this, value);
  },
};

/**
 * Gives the MCP request a `body` that is parsed only if the app reads it. The app gets a copy, so
 * changing it has no effect on the call. Middleware can rewrite the route's request instead.
 */
export function addLazyBody(request: object, body: JsonBody): void {
  (request as Request)[UNPARSED] = body;
  Object.defineProperty(request, 'body', LAZY);
}

/**
 * Route options that hide the body from Fastify's validation, which before 5.12 reads it, and so
 * parses it, even with no schema. Validation is synchronous and checks the body before the query,
 * so we hide the body in `preValidation` and show it again in the query's validator.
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
