import type { IncomingMessage, Server, ServerResponse } from 'node:http';
import { FirstAnswers } from './first-answers.js';
import type { EarlyRequest } from './platform.interface.js';

export interface FastifyHooks {
  readonly server: Server;
  addHook(name: 'onListen', hook: () => Promise<void>): void;
  addHook(
    name: 'onRequest',
    hook: (
      request: { readonly raw: IncomingMessage; readonly is404: boolean },
      reply: { readonly raw: ServerResponse; hijack(): void },
      done: () => void,
    ) => void,
  ): void;
}

/** What Fastify keeps under a symbol of this description. */
export function internalOf<T>(fastify: object, description: string): T | undefined {
  const key = Object.getOwnPropertySymbols(fastify).find((one) => one.description === description);
  return key && (fastify as Record<symbol, T>)[key];
}

/** A first hook would still run Nest's middleware and `onResponse`, so this wraps the listener. */
export function answerAheadOf(fastify: FastifyHooks): FirstAnswers {
  // Fastify's own request class applies the app's `trustProxy`.
  const { prototype } = internalOf<{ prototype: object }>(fastify, 'fastify.Request')!;
  const answers = new FirstAnswers((raw) => {
    const { ip, protocol, hostname } = Object.assign(Object.create(prototype), { raw });
    return Object.assign(raw as EarlyRequest, { ip, protocol, hostname });
  });
  const wrap = (server: Server): void => {
    const listeners = server.listeners('request');
    server.removeAllListeners('request').on('request', (request, response) => {
      if (answers.take(request, response)) return;
      for (const listener of listeners) listener.call(server, request, response);
    });
  };
  wrap(fastify.server);
  // For `localhost`, Fastify listens on each further address with a server of its own.
  fastify.addHook('onListen', async () =>
    internalOf<Server[]>(fastify, 'fastify.serverBindings')?.forEach(wrap),
  );
  // `inject()`, which serverless hosts use, reaches no server.
  fastify.addHook('onRequest', (request, reply, done) => {
    if (request.is404 && answers.take(request.raw, reply.raw)) reply.hijack();
    done();
  });
  return answers;
}
