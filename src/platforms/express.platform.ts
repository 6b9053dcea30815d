import { IncomingMessage, ServerResponse } from 'node:http';
import { hasPath } from '../nest/metadata.js';
import type { Exchange } from './endpoint.interface.js';
import { MiddlewarePlatform, type RouteFunction, type Method } from './middleware.platform.js';
import type { MessageClasses, RouterTraits } from './platform.interface.js';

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
  /** Express 4 throws when this is read, and has `_router` and `lazyrouter` instead. */
  readonly router: Router;
  readonly _router: Router;
  readonly lazyrouter?: () => void;
  route(path: string): Record<Method, (handler: RouteFunction) => void>;
  get(setting: 'query parser fn'): ((query: string) => unknown) | undefined;
}

// Nest copies a method's metadata onto the handler that it mounts; middleware has none.
const isControllerRoute = ({ route }: Layer): boolean =>
  route?.stack.some(({ handle }) => hasPath(handle)) ?? false;

/** Wraps one of Node's constructors so that its instances start out with `prototype`. */
function withPrototype<Class extends new (argument: never) => object>(
  base: Class,
  prototype: object,
): Class {
  function Message(this: object, argument: unknown): void {
    Reflect.apply(base, this, [argument]);
  }
  // V8 reserves space for properties by the constructor's ancestors. Without them, an instance
  // would overflow that space and become a slow hash table.
  return Object.setPrototypeOf(Object.assign(Message, { prototype }), base);
}

/**
 * After Express has changed an object's prototype, V8 before Node 24 creates a hidden class for
 * each property added. Deleting a property turns the object into a hash table, which avoids that
 * and saves a fifth of a call's CPU time.
 */
function stopHiddenClasses<T extends object>(object: T, ownKey: keyof T): void {
  const value = object[ownKey];
  delete object[ownKey];
  object[ownKey] = value;
}
const COPIES_HIDDEN_CLASSES = parseInt(process.versions.v8) < 13;

/** Applied only to requests that we answer. The app's own requests are not touched. */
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

  parseQuery(query: string): unknown {
    if (!this.express.lazyrouter) return this.express.get('query parser fn')?.(query);
    // Express 4 keeps the parser that was set when it made its router, whatever is set later.
    const request: { url: string; query?: unknown } = { url: `/?${query}` };
    this.router.stack.find(({ name }) => name === 'query')?.handle(request, {}, () => {});
    return request.query;
  }

  // Start with Express's prototypes. It would otherwise swap them in, which slows V8 down.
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
    // Move our route ahead of the controllers, where an `@All('*')` would take its requests. Nest
    // has no hook between mounting middleware and mounting routes.
    const { stack } = this.router;
    const first = stack.findIndex(isControllerRoute);
    if (first >= 0) stack.splice(first, 0, stack.pop()!);
  }
}
