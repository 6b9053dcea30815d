import { IncomingMessage, ServerResponse } from 'node:http';
import { hasPath } from '../nest/metadata.js';
import type { Exchange } from './endpoint.interface.js';
import { MiddlewarePlatform, type RouteFunction, type Method } from './middleware.platform.js';
import {
  isNested,
  NESTED_QUERY,
  type MessageClasses,
  type RouterTraits,
} from './platform.interface.js';

interface Layer {
  readonly name: string;
  readonly handle: (request: object, response: object, next: () => void) => void;
  readonly route?: { readonly stack: readonly { readonly handle: object }[] };
}

interface Router {
  readonly stack: Layer[];
  readonly caseSensitive?: boolean;
}

interface Express {
  readonly request: object;
  readonly response: object;
  /** Express 4 throws on it, and has the next two in its place. */
  readonly router: Router;
  readonly _router: Router;
  readonly lazyrouter?: () => void;
  route(path: string): Record<Method, (handler: RouteFunction) => void>;
  get(setting: 'query parser fn'): ((query: string) => unknown) | undefined;
}

// Nest copies a method's metadata onto the handler that it mounts; middleware has none.
const isControllerRoute = ({ route }: Layer): boolean =>
  route?.stack.some(({ handle }) => hasPath(handle)) ?? false;

/** A constructor that runs one of Node's on an object with another prototype. */
function withPrototype<Class extends new (argument: never) => object>(
  base: Class,
  prototype: object,
): Class {
  function Message(this: object, argument: unknown): void {
    Reflect.apply(base, this, [argument]);
  }
  // V8 sizes an object by its constructor's ancestors. One that overflows becomes a hash table.
  return Object.setPrototypeOf(Object.assign(Message, { prototype }), base);
}

/**
 * Once Express has changed an object's prototype, V8 before Node 24 gives it a new hidden class
 * for each property added. Deleting one makes it a hash table, which saves a fifth of a call's CPU.
 */
function stopHiddenClasses<T extends object>(object: T, ownKey: keyof T): void {
  const value = object[ownKey];
  delete object[ownKey];
  object[ownKey] = value;
}
const COPIES_HIDDEN_CLASSES = parseInt(process.versions.v8) < 13;

/** For a request that we answer. The app's own are left as they are. */
function makeCheapToExtend(request: IncomingMessage, response: ServerResponse): void {
  if (!COPIES_HIDDEN_CLASSES) return;
  stopHiddenClasses(request, 'complete');
  stopHiddenClasses(response, 'sendDate');
}

export class ExpressPlatform extends MiddlewarePlatform {
  private get express(): Express {
    return this.adapter.getInstance();
  }

  private get router(): Router {
    const { express } = this;
    if (!express.lazyrouter) return express.router;
    express.lazyrouter();
    return express._router;
  }

  traits(): RouterTraits {
    const caseSensitive = Boolean(this.router.caseSensitive);
    return { ordered: true, caseSensitive, regexPaths: Boolean(this.express.lazyrouter) };
  }

  parsesNestedQueries(): boolean {
    if (!this.express.lazyrouter)
      return isNested(this.express.get('query parser fn')?.(NESTED_QUERY));
    // Express 4 keeps the parser that was set when it made its router, whatever is set later.
    const request: { url: string; query?: unknown } = { url: `/?${NESTED_QUERY}` };
    this.router.stack.find(({ name }) => name === 'query')?.handle(request, {}, () => {});
    return isNested(request.query);
  }

  // Express would change each object's prototype, after which V8 is slow to work with it.
  messageClasses(): MessageClasses {
    return {
      Request: withPrototype(IncomingMessage, this.express.request),
      Response: withPrototype<MessageClasses['Response']>(ServerResponse, this.express.response),
    };
  }

  override answerFirst(...[matches, answer]: Parameters<MiddlewarePlatform['answerFirst']>): void {
    super.answerFirst(matches, (request, response) => {
      makeCheapToExtend(request, response);
      answer(request, response);
    });
  }

  protected override receive(
    ...args: Parameters<MiddlewarePlatform['receive']>
  ): Promise<Exchange> {
    const [, request, response] = args;
    makeCheapToExtend(request, response);
    return super.receive(...args);
  }

  protected addRoute(path: string, methods: readonly Method[], handler: RouteFunction): void {
    // One layer for all methods: each of the app's requests is matched against every layer.
    const route = this.express.route(path);
    for (const method of methods) route[method](handler);
    // Nest has no hook between mounting middleware and routes, and `@All('*')` would swallow ours.
    const { stack } = this.router;
    const first = stack.findIndex(isControllerRoute);
    if (first >= 0) stack.splice(first, 0, stack.pop()!);
  }
}
