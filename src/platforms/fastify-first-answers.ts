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

/** Reads a private field of Fastify, which it keeps under a symbol with this description. */
export function readFastifyInternal<T>(fastify: object, description: string): T | undefined {
  const key = Object.getOwnPropertySymbols(fastify).find((one) => one.description === description);
  return key && (fastify as Record<symbol, T>)[key];
}

/**
 * Lets us answer requests before Fastify does, by wrapping the server's listener. A hook would not
 * do: Nest's middleware and `onResponse` hooks would still run.
 */
export function installFirstAnswers(fastify: FastifyHooks): FirstAnswers {
  // Fastify's own request class applies the app's `trustProxy`.
  const { prototype } = readFastifyInternal<{ prototype: object }>(fastify, 'fastify.Request')!;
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
  // For `localhost`, Fastify creates an extra server for each additional address.
  fastify.addHook('onListen', async () =>
    readFastifyInternal<Server[]>(fastify, 'fastify.serverBindings')?.forEach(wrap),
  );
  // `inject()`, which serverless hosts use, bypasses the server, so it needs a hook.
  fastify.addHook('onRequest', (request, reply, done) => {
    if (request.is404 && answers.take(request.raw, reply.raw)) reply.hijack();
    done();
  });
  return answers;
}
