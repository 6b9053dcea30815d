import { Refusal } from '../common/refusal.js';
import type { JsonBody } from './endpoint.interface.js';

const UNPARSED = Symbol('unparsed body');

interface Request {
  [UNPARSED]: JsonBody;
  body?: unknown;
}

const settle = (request: Request, value: unknown): unknown =>
  Object.defineProperty(request, 'body', { value, writable: true }).body;

const LAZY: PropertyDescriptor & ThisType<Request> = {
  configurable: true,
  enumerable: true,
  get() {
    const value = this[UNPARSED].parse();
    return settle(this, value instanceof Refusal ? undefined : value);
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
