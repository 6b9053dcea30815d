import type { ArgumentsHost } from '@nestjs/common';
import type { AbstractHttpAdapter } from '@nestjs/core';
import { ExceptionsHandler } from '@nestjs/core/exceptions/exceptions-handler.js';
import { RouterProxy } from '@nestjs/core/router/router-proxy.js';
import { RouterResponseController } from '@nestjs/core/router/router-response-controller.js';
import { ConfigurationError } from '../common/configuration.error.js';

const PATCHED = Symbol.for('nestjs-mcp-controllers:observed');
const TRIAL = Symbol.for('nestjs-mcp-controllers:trial');

/** An observer throws this to stop a request that it has answered itself. No filter sees it. */
export const END_OF_REQUEST: unknown = Symbol.for('nestjs-mcp-controllers:end-of-request');

/** Sees what Nest's router does with each request. */
export interface RouterObserver {
  /** Nest sets a route's status as soon as its guards have passed. */
  status(response: unknown): void;
  /** Takes the value that Nest is about to send. It must call `send`. */
  reply(response: unknown, value: unknown, send: (value: unknown) => unknown): unknown;
  /** Sees an error on its way to the app's exception filters. */
  error(request: unknown, error: unknown): void;
}

/** Whether this is the stand-in of `tryPatches`, which then learns that the patch was reached. */
const isTrial = (message: unknown, patch: string): boolean =>
  Boolean((message as { [TRIAL]?: Set<string> } | undefined)?.[TRIAL]?.delete(patch));

/** Rejects with a `ConfigurationError` when this version of Nest passes a patch by. */
export async function observeRouter(
  adapter: AbstractHttpAdapter,
  observer: RouterObserver,
): Promise<void> {
  const [status, reply] = [adapter.status.bind(adapter), adapter.reply.bind(adapter)];
  adapter.status = (response, code) => {
    observer.status(response);
    return isTrial(response, 'status') || status(response, code);
  };
  adapter.reply = (response, value, code) =>
    isTrial(response, 'reply') ||
    observer.reply(response, value, (final) => reply(response, final, code));

  const { prototype } = ExceptionsHandler;
  if (!(PATCHED in prototype)) {
    const next: ExceptionsHandler['next'] = Reflect.get(prototype, 'next');
    Object.defineProperty(prototype, PATCHED, { value: true });
    ExceptionsHandler.prototype.next = function (error: Error, host: ArgumentsHost) {
      if (error === END_OF_REQUEST) return;
      observer.error(host.getArgByIndex(0), error);
      if (!isTrial(host.getArgByIndex(0), 'next')) return next.call(this, error, host);
    };
  }
  await tryPatches(adapter);
}

/** Sends a stand-in request through the parts of Nest's router that must call the patches. */
async function tryPatches(adapter: AbstractHttpAdapter): Promise<void> {
  const missed = new Set(['status', 'reply', 'next']);
  const message = { [TRIAL]: missed };
  const router = new RouterResponseController(adapter);
  const fail = () => Promise.reject(new Error('A trial of McpModule.'));
  const steps = [
    () => router.setStatus(message, 200),
    () => router.apply(undefined, message),
    () =>
      new RouterProxy().createProxy(fail, new ExceptionsHandler(adapter))(
        message,
        message,
        () => {},
      ),
  ];
  await Promise.allSettled(steps.map(async (step) => step()));
  if (missed.size === 0) return;
  throw new ConfigurationError([
    `Cannot serve MCP on this version of Nest: its router does not call the patched ${[...missed].join('() and ')}(), so errors could not be told from results. Upgrade nestjs-mcp-controllers, or pin the Nest version that you had before.`,
  ]);
}

/** Nest 12 calls `close` ahead of every shutdown hook. Gives false where Nest has no such step. */
export function closeFirst(
  adapter: { beforeClose?(): unknown },
  close: () => Promise<void>,
): boolean {
  const beforeClose = adapter.beforeClose?.bind(adapter);
  if (beforeClose) adapter.beforeClose = () => close().then(beforeClose);
  return beforeClose !== undefined;
}

/** Gives a list that fills with the paths to which the app's modules bind middleware. */
export function recordMiddlewarePaths(adapter: AbstractHttpAdapter): readonly string[] {
  const paths: string[] = [];
  const createFactory = adapter.createMiddlewareFactory.bind(adapter);
  adapter.createMiddlewareFactory = async (method) => {
    const bind = await createFactory(method);
    return (path: string, callback: Parameters<typeof bind>[1]) => {
      paths.push(path);
      return bind(path, callback);
    };
  };
  return paths;
}
