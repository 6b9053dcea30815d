import type { IncomingHttpHeaders } from 'node:http';
import { readDispatchMark } from '../common/dispatch-mark.js';
import type { ContextSource } from '../decorators/mcp-ctx.decorator.js';
import type { McpCall } from '../interfaces/context.interface.js';
import type { McpEntry } from '../interfaces/entry.interface.js';
import type { Holdings } from '../quota/holdings.js';
import type { BoundArguments, Target } from '../routing/target.js';

/** @internal The client, as a running handler sees it. */
export interface HandlerClient extends ContextSource {
  /** Whether a handler's value is a question for the user, made with the SDK. */
  isQuestion(value: unknown): boolean;
}

/** @internal What a request that stops after the guards has found out. */
export interface GuardTrial {
  isAdmitted: boolean;
  /** Whether a guard read the request's URL, params, query or body. */
  dependsOnItem: boolean;
}

/** @internal The in-process request that serves one call, and what has been seen of it. */
export interface Dispatch {
  readonly call: McpCall;
  readonly handler: Handler;
  /** As the agent sent them. */
  readonly args: Readonly<Record<string, unknown>>;
  readonly bound: BoundArguments;
  readonly client: HandlerClient | undefined;
  /** Runs after the route's guards and pipes. When it rejects, the handler is not entered. */
  readonly beforeHandler: (() => Promise<void>) | undefined;
  /** Set for a request that only asks whether the guards would admit the call. */
  readonly trial: GuardTrial | undefined;
  readonly requestHeaders: IncomingHttpHeaders;
  /** What the response's bytes are charged to. */
  readonly holdings: Holdings;
  /** How far the request came: to its own handler's guards, past them, or to another handler. */
  stage: 'sent' | 'pinned' | 'admitted' | 'misrouted';
  /** Known only where an option needs it: see `watchHandlerEntry`. */
  hasEnteredHandler?: boolean;
  /** The adapter's request, kept for a route that takes files. */
  request?: object;
  /** What reached the exception filters. */
  thrown?: { readonly error: unknown };
  /** What Nest handed to the adapter to send. */
  replied?: { readonly value: unknown };
  streamError?: unknown;
  /** A standalone handler's body, once validated. */
  validated?: Promise<unknown>;
  /** What a standalone handler returned, before the app's interceptors. */
  returned?: { readonly value: unknown };
  /** What a standalone tool's Standard Schema `output` found, if it has run. */
  outputCheck?: { readonly mismatch: string | undefined };
}

/** @internal How an entry's code is run: as one of the app's routes, or with no route of its own. */
export interface Handler {
  readonly kind: McpEntry['kind'];
  readonly target: Target;
  /** The request's body, if it has one. */
  bodyOf(bound: BoundArguments): string | Uint8Array | undefined;
  beforeGuards?(request: { body?: unknown; params: object }, dispatch: Dispatch): void;
  beforePipes?(request: { body?: unknown }, dispatch: Dispatch): Promise<void>;
  /** Takes the handler's own value, and gives what the app's interceptors see. */
  beforeInterceptors?(value: unknown, dispatch: Dispatch): unknown;
  /** Takes the value after the app's interceptors. It may give another to send. */
  beforeReply?(value: unknown, dispatch: Dispatch): Promise<unknown> | undefined;
}

/** @internal A route needs nothing from us but its request. */
export const routeHandler = (target: Target): Handler => ({
  kind: 'route',
  target,
  bodyOf: ({ body }) => (body instanceof Uint8Array ? body : JSON.stringify(body)),
});

/** @internal The request is kept, as it tells afterwards which files the app took. */
export const uploadHandler = (target: Target): Handler => ({
  ...routeHandler(target),
  beforeGuards(request, dispatch) {
    dispatch.request = request;
  },
});

/** @internal */
export const dispatchOf: (message: unknown) => Dispatch | undefined = readDispatchMark;

/**
 * The MCP call that a route's request serves. It is `undefined` for a plain HTTP request, and for
 * the MCP request that carried the call.
 */
export function getMcpCall(request: object): McpCall | undefined {
  return dispatchOf(request)?.call;
}
