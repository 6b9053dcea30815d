import type { IncomingMessage, Server, ServerResponse } from 'node:http';
import type { Readable } from 'node:stream';
import type { AbstractHttpAdapter } from '@nestjs/core';
import { Failure } from '../common/failure.js';
import { isJson } from '../common/media-type.js';
import type { McpRequest } from '../interfaces/request.interface.js';
import type { RouterObserver } from '../nest/patches.js';
import type { Exchange, MountableEndpoint } from './endpoint.interface.js';
import { installFirstAnswers, readFastifyInternal } from './fastify-first-answers.js';
import type { FirstAnswers } from './first-answers.js';
import { addLazyBody, hideBodyFromValidation } from './lazy-body.js';
import { FORM_TOO_LARGE, readForm } from './page-visit.js';
import { matchesPath, METHODS, type Platform, type RouterTraits } from './platform.interface.js';

type Request = McpRequest & { readonly raw: IncomingMessage };

interface Reply {
  readonly raw: ServerResponse;
  code(status: number): Reply;
  headers(headers: object): Reply;
  send(body: unknown): Reply;
}

interface RouterOptions {
  readonly caseSensitive?: boolean;
  readonly ignoreTrailingSlash?: boolean;
  readonly querystringParser?: (query: string) => unknown;
}

interface Fastify {
  readonly server: Server;
  readonly initialConfig: RouterOptions;
  register(plugin: (scope: Fastify) => Promise<void>): unknown;
  removeAllContentTypeParsers(): void;
  addContentTypeParser(
    type: string,
    parse: (request: Request, stream: Readable) => Promise<unknown>,
  ): void;
  addHook(
    name: 'onError',
    hook: (request: Request, reply: Reply, error: Error) => Promise<void>,
  ): void;
  route(options: object): void;
  ready(): PromiseLike<unknown>;
}

export class FastifyPlatform implements Platform {
  readonly flatForms = true;
  private first: FirstAnswers | undefined;

  constructor(
    private readonly adapter: AbstractHttpAdapter,
    observeError: RouterObserver['error'],
  ) {
    // Nest 11 turns a Fastify error into an HttpException before its exception handler sees it.
    this.fastify.addHook('onError', async (request, _reply, error) => observeError(request, error));
  }

  private get fastify(): Fastify {
    return this.adapter.getInstance();
  }

  // `initialConfig` leaves the query parser out.
  private get routerOptions(): RouterOptions {
    const options: RouterOptions & { routerOptions?: RouterOptions } =
      readFastifyInternal(this.fastify, 'fastify.options') ?? this.fastify.initialConfig;
    return {
      caseSensitive: options.routerOptions?.caseSensitive ?? options.caseSensitive,
      ignoreTrailingSlash:
        options.routerOptions?.ignoreTrailingSlash ?? options.ignoreTrailingSlash,
      querystringParser: options.routerOptions?.querystringParser ?? options.querystringParser,
    };
  }

  traits(): RouterTraits {
    return { ordered: false, caseSensitive: this.routerOptions.caseSensitive !== false };
  }

  parseQuery(query: string): unknown {
    return this.routerOptions.querystringParser?.(query);
  }

  mount(endpoint: MountableEndpoint): void {
    const { path } = endpoint;
    const exchanges = new WeakMap<object, Exchange>();
    const open = (raw: IncomingMessage, response: ServerResponse): Exchange => {
      if (!exchanges.has(raw)) exchanges.set(raw, endpoint.open(raw, response));
      return exchanges.get(raw)!;
    };
    // Copy the headers before the app's hooks can change them. Serverless hosts bypass this.
    this.fastify.server.prependListener(
      'request',
      (raw: IncomingMessage, response: ServerResponse) => {
        if (!endpoint.isAheadOfApp && raw.method !== 'OPTIONS' && matchesPath(raw.url!, path))
          open(raw, response);
      },
    );

    const handler = async (request: Request, reply: Reply): Promise<Reply> => {
      const exchange = open(request.raw, reply.raw);
      // Delete it now: a WeakMap value that refers to its key is freed only by a full collection.
      exchanges.delete(request.raw);
      const { status, headers, body } = await endpoint.answer(exchange, request, reply);
      return reply.code(status).headers(headers).send(body);
    };
    // A plugin has content-type parsers of its own, and still inherits the app's hooks.
    this.fastify.register(async (scope) => {
      scope.removeAllContentTypeParsers();
      scope.addContentTypeParser('*', async (request, stream) => {
        const body = await endpoint.read(exchanges.get(request.raw)!, stream);
        if (!(body instanceof Failure)) addLazyBody(request, body);
      });
      const onRequest = ({ raw }: Request, reply: Reply, done: () => void): void => {
        open(raw, reply.raw);
        // Fastify would refuse a malformed Content-Type itself, ahead of the authorizer.
        const type = raw.headers['content-type'];
        if (type !== undefined && !isJson(type)) raw.headers['content-type'] = 'text/plain';
        done();
      };
      const withSlash = path === '/' || this.routerOptions.ignoreTrailingSlash ? [] : [`${path}/`];
      for (const url of [path, ...withSlash])
        scope.route({ method: [...METHODS], url, onRequest, handler, ...hideBodyFromValidation() });
    });
  }

  mountPrivate(path: string, handler: (...args: unknown[]) => unknown): void {
    this.adapter.post(path, handler);
  }

  mountPage(...[url, answer]: Parameters<Platform['mountPage']>): void {
    const forms = new WeakMap<object, URLSearchParams | undefined>();
    const handler = async (request: Request, reply: Reply): Promise<Reply> => {
      const form = forms.has(request) ? forms.get(request) : new URLSearchParams();
      const { status, headers, body } = form
        ? await answer({ request, raw: request.raw, rawResponse: reply.raw, form })
        : FORM_TOO_LARGE;
      return reply.code(status).headers(headers).send(body);
    };
    this.fastify.register(async (scope) => {
      scope.removeAllContentTypeParsers();
      scope.addContentTypeParser(
        '*',
        async (request, stream) => void forms.set(request, await readForm(stream)),
      );
      try {
        for (const method of ['GET', 'POST']) scope.route({ method, url, handler });
      } catch (error) {
        // One of the app's plugins may already serve this path, such as a `/.well-known` document.
        // Fastify 4's `hasRoute` cannot tell, since it is also true under a catch-all route.
        if ((error as { code?: string }).code !== 'FST_ERR_DUPLICATED_ROUTE') throw error;
      }
    });
  }

  answerFirst(...args: Parameters<Platform['answerFirst']>): void {
    (this.first ??= installFirstAnswers(this.adapter.getInstance())).add(...args);
  }

  async ready(): Promise<void> {
    await this.fastify.ready();
  }
}
