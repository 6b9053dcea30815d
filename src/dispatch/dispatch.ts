import type { IncomingHttpHeaders, ServerResponse } from 'node:http';
import { readDispatchMark } from '../common/dispatch-mark.js';
import type { ContextSource } from '../decorators/mcp-ctx.decorator.js';
import type { McpCall } from '../interfaces/context.interface.js';
import type { McpEntry } from '../interfaces/entry.interface.js';
import type { Holdings } from '../quota/holdings.js';
import type { BoundArguments, Target } from '../routing/target.js';

/** @internal The MCP client, as seen by a handler while it runs. */
export interface HandlerClient extends ContextSource {
  /** Whether a handler's return value is an SDK request for input from the user. */
  isQuestion(value: unknown): boolean;
}

/** @internal The result of a trial request, which runs a route's guards but not its handler. */
export interface GuardTrial {
  isAdmitted: boolean;
  /** Whether a guard read the request's URL, params, query or body. */
  dependsOnItem: boolean;
}

/**
 * @internal The state of the in-process request that serves one call. Hooks fill it in as it runs.
 */
export interface Dispatch {
  readonly call: McpCall;
  readonly handler: Handler;
  /** The arguments, as the agent sent them. */
  readonly args: Readonly<Record<string, unknown>>;
  readonly bound: BoundArguments;
  readonly client: HandlerClient | undefined;
  /** Runs after the route's guards and pipes. When it rejects, the handler is not entered. */
  readonly beforeHandler: (() => Promise<void>) | undefined;
  /** Set for a request that only asks whether the guards would admit the call. */
  readonly trial: GuardTrial | undefined;
  /** Whether a text file may be as large as a binary one, because the agent will get a link to it. */
  readonly takesLargeText: boolean;
  readonly requestHeaders: IncomingHttpHeaders;
  /** The caller's memory charges. The response's bytes are added to them. */
  readonly holdings: Holdings;
  /**
   * How far the request got: `pinned` once it reached the guards of the intended handler,
   * `admitted` once it passed them, and `misrouted` if the router chose another handler.
   */
  stage: 'sent' | 'pinned' | 'admitted' | 'misrouted';
  /** Tracked only when an option needs it: see `watchHandlerEntry`. */
  hasEnteredHandler?: boolean;
  /** How often the handler was started and has not thrown. An interceptor that retries starts it again. */
  unfailedRuns: number;
  /** Set once the handler has returned: the response's status at that moment. */
  statusAtReturn?: number;
  /** The adapter's request, kept for a route that takes files. */
  request?: object;
  /** The response, once its head is written. */
  response?: ServerResponse;
  /** The error that reached the exception filters. */
  thrown?: { readonly error: unknown };
  /** The value that Nest gave to the HTTP adapter to send. */
  replied?: { readonly value: unknown };
  streamError?: unknown;
  /** A standalone handler's body, once validated. */
  validated?: Promise<unknown>;
  /** What a standalone handler returned, before the app's interceptors. */
  returned?: { readonly value: unknown };
  /** The result of checking a standalone tool's value against its Standard Schema `output`. */
  outputCheck?: { readonly mismatch: string | undefined };
}

/**
 * @internal How a tool, resource or prompt is run: as one of the app's routes, or "standalone",
 * which means a method or function that has no HTTP route of its own.
 */
export interface Handler {
  readonly kind: McpEntry['kind'];
  readonly target: Target;
  /** Builds the request body, if there is one. */
  buildBody(bound: BoundArguments): string | Uint8Array | undefined;
  beforeGuards?(request: { body?: unknown; params: object }, dispatch: Dispatch): void;
  beforePipes?(request: { body?: unknown }, dispatch: Dispatch): Promise<void>;
  /** Takes the handler's return value, and returns the value that the app's interceptors get. */
  beforeInterceptors?(value: unknown, dispatch: Dispatch): unknown;
  /** Takes the value after the app's interceptors, and may return a replacement to send. */
  beforeReply?(value: unknown, dispatch: Dispatch): Promise<unknown> | undefined;
}

/** @internal The handler for an ordinary route, which needs no hooks. */
export const createRouteHandler = (target: Target): Handler => ({
  kind: 'route',
  target,
  buildBody: ({ body }) => (body instanceof Uint8Array ? body : JSON.stringify(body)),
});

/**
 * @internal The handler for an upload route. It keeps the request, to see which files the app read.
 */
export const createUploadHandler = (target: Target): Handler => ({
  ...createRouteHandler(target),
  beforeGuards(request, dispatch) {
    dispatch.request = request;
  },
});

/** @internal Finds the dispatch of a request or response. Plain HTTP traffic has none. */
export const findDispatch: (message: unknown) => Dispatch | undefined = readDispatchMark;

/**
 * The MCP call that a route's request serves. It is `undefined` for a plain HTTP request, and for
 * the MCP request that carried the call.
 */
export function getMcpCall(request: object): McpCall | undefined {
  return findDispatch(request)?.call;
}
