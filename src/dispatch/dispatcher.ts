import { AsyncLocalStorage, AsyncResource } from 'node:async_hooks';
import type { IncomingHttpHeaders, ServerResponse } from 'node:http';
import type { AbstractHttpAdapter } from '@nestjs/core';
import { Cancellation } from '../common/cancellation.js';
import { DISPATCH } from '../common/dispatch-mark.js';
import { stopTimer } from '../common/within.js';
import type { McpAuthorization } from '../interfaces/authorization.interface.js';
import type { McpCall } from '../interfaces/context.interface.js';
import type { Settings } from '../options/settings.js';
import type { MessageClasses } from '../platforms/platform.interface.js';
import type { Holdings } from '../quota/holdings.js';
import type { RouteTable } from '../routing/route-table.js';
import { carryTrace, isTelemetryOn } from '../telemetry/tracing.js';
import { collectResponse, type DispatchOutcome } from './collect-response.js';
import type { Dispatch } from './dispatch.js';
import { setVersionHeader, exchangeCredentials, forwardHeaders } from './forward-headers.js';
import { copyGatewayContext } from './gateway-context.js';
import {
  createSyntheticRequest,
  NODE_CLASSES,
  type RequestParts,
  type ResponseListener,
} from './synthetic-request.js';
import { SyntheticSocket, type Peer } from './synthetic-socket.js';

/** Everything that the dispatcher needs to run one call. */
export interface DispatchOptions extends Pick<
  Dispatch,
  'handler' | 'args' | 'bound' | 'client' | 'beforeHandler' | 'trial' | 'takesLargeText'
> {
  readonly name: string;
  readonly timeoutMs: number;
  readonly authorization: McpAuthorization;
  /** The `headers` that the authorizer returned, which replace the caller's credentials. */
  readonly credentials: Readonly<Record<string, string>> | undefined;
  readonly sender: {
    headers: IncomingHttpHeaders;
    request?: object;
    peer: Peer;
    cancellation: Cancellation;
    holdings: Holdings;
  };
}

/** The `McpCall` that the app's code sees. Its `signal` is created on first use. */
class PublicCall implements McpCall {
  readonly #cancellation: Cancellation;

  constructor(
    readonly name: string,
    readonly authorization: McpAuthorization,
    cancellation: Cancellation,
  ) {
    this.#cancellation = cancellation;
    Object.freeze(this);
  }

  get signal(): AbortSignal {
    return this.#cancellation.signal;
  }
}

/** Runs calls through the app's own HTTP stack, in process. */
export class Dispatcher {
  /** Runs a function with none of the current request's `AsyncLocalStorage` stores. */
  readonly inBootContext = AsyncLocalStorage.snapshot();

  constructor(
    private readonly adapter: AbstractHttpAdapter,
    private readonly routes: RouteTable,
    private readonly classes: MessageClasses = NODE_CLASSES,
  ) {}

  /** Runs one call. It rejects only if the request cannot be built, and then with a `Failure`. */
  async dispatch(options: DispatchOptions, settings: Settings): Promise<DispatchOutcome> {
    const { handler, bound, sender } = options;
    const { target } = handler;
    const url = target.urlFor(bound.params, bound.query);
    const headers = forwardHeaders(sender.headers, settings.dropHeaders);
    Object.assign(headers, bound.headers);
    exchangeCredentials(headers, options.credentials);
    setVersionHeader(headers, target.route, this.routes.versioning);
    const parts = { method: target.method, url, headers, body: handler.buildBody(bound) };
    return this.run(
      options,
      parts,
      settings,
      isTelemetryOn() ? await carryTrace(headers) : undefined,
    );
  }

  /** Sends an in-process request into the app, as if it came from `peer`. */
  send(
    peer: Peer,
    parts: RequestParts,
    listener: ResponseListener,
    prepare: (socket: SyntheticSocket, response: ServerResponse) => void,
    around: (run: () => void) => void = (run) => run(),
  ): void {
    const server = this.adapter.getHttpServer();
    // The boot context hides the MCP request's AsyncLocalStorage stores from the route. A new
    // AsyncResource stops this request's `enterWith()` from leaking into the next request.
    this.inBootContext(() =>
      new AsyncResource('McpCall').runInAsyncScope(() =>
        around(() => {
          const socket = new SyntheticSocket(peer, server);
          const { request, response } = createSyntheticRequest(
            this.classes,
            socket,
            parts,
            listener,
          );
          prepare(socket, response);
          server.emit('request', request, response);
        }),
      ),
    );
  }

  private run(
    {
      name,
      authorization,
      handler,
      args,
      bound,
      client,
      beforeHandler,
      trial,
      takesLargeText,
      timeoutMs,
      sender,
    }: DispatchOptions,
    parts: RequestParts,
    { limits }: Settings,
    inTrace: ((run: () => void) => void) | undefined,
  ): Promise<DispatchOutcome> {
    const cancellation = new Cancellation();
    const call = new PublicCall(name, authorization, cancellation);
    const dispatch: Dispatch = {
      call,
      handler,
      args,
      bound,
      client,
      beforeHandler,
      trial,
      takesLargeText,
      requestHeaders: parts.headers,
      holdings: sender.holdings,
      stage: 'sent',
      unfailedRuns: 0,
    };

    return new Promise((resolve) => {
      let socket: SyntheticSocket | undefined;
      let settled = false;
      const settle = (outcome: DispatchOutcome, abort?: Error): void => {
        if (settled) return;
        settled = true;
        stopTimer(timer);
        sender.cancellation.offCancel(onCancel);
        resolve(outcome);
        if (!abort) return;
        cancellation.cancel(abort);
        socket?.destroy();
      };
      const timer = setTimeout(() => {
        const reason = new DOMException(`No answer within ${timeoutMs} ms.`, 'TimeoutError');
        settle({ kind: 'timeout', dispatch, timeoutMs }, reason);
      }, timeoutMs);
      const onCancel = (reason: Error): void =>
        settle({ kind: 'cancelled', dispatch, reason }, reason);
      sender.cancellation.onCancel(onCancel);
      if (settled) return;

      const prepare = (created: SyntheticSocket, { req }: ServerResponse): void => {
        copyGatewayContext(sender.request, req);
        socket = created;
        socket[DISPATCH] = dispatch;
      };
      this.send(sender.peer, parts, collectResponse(dispatch, limits, settle), prepare, inTrace);
    });
  }
}
