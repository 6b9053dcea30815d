import type { IncomingMessage, ServerResponse } from 'node:http';
import type { AbstractHttpAdapter } from '@nestjs/core';
import { Failure } from '../common/failure.js';
import { sendReply } from '../common/reply.js';
import type { McpRequest } from '../interfaces/request.interface.js';
import type { ReceivedBody, Exchange, MountableEndpoint } from './endpoint.interface.js';
import { FirstAnswers } from './first-answers.js';
import { addLazyBody } from './lazy-body.js';
import { FORM_TOO_LARGE, readForm } from './page-visit.js';
import { matchesPath, METHODS, type Platform, type RouterTraits } from './platform.interface.js';

type Request = IncomingMessage & McpRequest & { body?: unknown; _body?: boolean };

export type Method = Lowercase<(typeof METHODS)[number]>;
export type RouteFunction = (request: Request, response: ServerResponse) => unknown;

const ENDPOINT_METHODS = METHODS.map((method) => method.toLowerCase() as Method);

/** The base for adapters whose stack is a chain of `(request, response, next)` functions. */
export abstract class MiddlewarePlatform implements Platform {
  private readonly endpoints: MountableEndpoint[] = [];
  private readonly exchanges = new WeakMap<object, Exchange>();
  private readonly first = new FirstAnswers();

  constructor(protected readonly adapter: AbstractHttpAdapter) {
    // Read the body before Nest's parser, which has its own size limit and would answer 400 or 413
    // before the authorizer runs.
    adapter.use((request: Request, response: ServerResponse, next: () => void) => {
      if (this.first.take(request, response)) return;
      const endpoint = this.endpointAt(request.url);
      if (!endpoint || request.method === 'OPTIONS') return next();
      void this.receive(endpoint, request, response).then(() => next());
    });
  }

  abstract traits(): RouterTraits;
  abstract parseQuery(query: string): unknown;
  /** Adds a route that takes precedence over the app's routes. */
  protected abstract addRoute(
    path: string,
    methods: readonly Method[],
    handler: RouteFunction,
  ): void;

  mount(endpoint: MountableEndpoint): void {
    const { path } = endpoint;
    this.endpoints.push(endpoint);
    const handler = async (request: Request, response: ServerResponse): Promise<void> => {
      // The request has no exchange yet when middleware rewrote another URL to this one.
      const exchange =
        this.exchanges.get(request) ?? (await this.receive(endpoint, request, response));
      // Delete it now: a WeakMap value that refers to its key is freed only by a full collection.
      this.exchanges.delete(request);
      sendReply(response, await endpoint.answer(exchange, request, response));
    };
    this.addRoute(path, ENDPOINT_METHODS, handler);
  }

  mountPrivate(path: string, handler: (...args: unknown[]) => unknown): void {
    this.addRoute(path, ['post'], handler);
  }

  mountPage(...[path, answer]: Parameters<Platform['mountPage']>): void {
    const handler = async (request: Request, rawResponse: ServerResponse): Promise<void> => {
      const form =
        request.method === 'POST' ? await readForm(request, request.body) : new URLSearchParams();
      sendReply(
        rawResponse,
        form ? await answer({ request, raw: request, rawResponse, form }) : FORM_TOO_LARGE,
      );
    };
    this.addRoute(path, ['get', 'post'], handler);
  }

  answerFirst(...args: Parameters<Platform['answerFirst']>): void {
    this.first.add(...args);
  }

  async ready(): Promise<void> {}

  private endpointAt(url: string): MountableEndpoint | undefined {
    for (const endpoint of this.endpoints) if (matchesPath(url, endpoint.path)) return endpoint;
    return undefined;
  }

  protected async receive(
    endpoint: MountableEndpoint,
    request: Request,
    response: ServerResponse,
  ): Promise<Exchange> {
    const exchange = endpoint.open(request, response);
    this.exchanges.set(request, exchange);
    const body = request.method === 'POST' ? await endpoint.read(exchange, request) : undefined;
    // Body parsers skip a request that is marked as read, or has no content type.
    request._body = true;
    if (!body || body instanceof Failure) delete request.headers['content-type'];
    else addLazyBody(request, body);
    if (body && request.readableEnded) replayOnDemand(request, body);
    return exchange;
  }
}

/** Replays the body to middleware that listens for `data`, which would otherwise wait forever. */
function replayOnDemand(request: IncomingMessage, body: ReceivedBody): void {
  request.on('newListener', function replay(event) {
    if (event !== 'data') return;
    request.off('newListener', replay);
    process.nextTick(() => {
      const bytes = body instanceof Failure ? Buffer.alloc(0) : body.bytes;
      request.emit('data', request.readableEncoding ? bytes.toString() : Buffer.from(bytes));
      request.emit('end');
    });
  });
}
