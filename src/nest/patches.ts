import type { ArgumentsHost } from '@nestjs/common';
import type { AbstractHttpAdapter } from '@nestjs/core';
import { ExceptionsHandler } from '@nestjs/core/exceptions/exceptions-handler.js';
import { RouterProxy } from '@nestjs/core/router/router-proxy.js';
import { RouterResponseController } from '@nestjs/core/router/router-response-controller.js';
import { ConfigurationError } from '../common/configuration.error.js';

const PATCHED = Symbol.for('nestjs-mcp-controllers:observed');
const TRIAL = Symbol.for('nestjs-mcp-controllers:trial');

/** An observer throws this to stop a request that it has answered itself. Filters never see it. */
export const END_OF_REQUEST: unknown = Symbol.for('nestjs-mcp-controllers:end-of-request');

/** Hooks into Nest's router, which are called for every request. */
export interface RouterObserver {
  /** Called once a route's guards have passed, which is when Nest sets the status. */
  status(response: unknown): void;
  /** Called with the value that Nest is about to send. It must call `send`. */
  reply(response: unknown, value: unknown, send: (value: unknown) => unknown): unknown;
  /** Called with an error before the app's exception filters get it. */
  error(request: unknown, error: unknown): void;
}

/** Whether this is the mock request of `verifyPatches`. If so, it marks the patch as reached. */
const isTrial = (message: unknown, patch: string): boolean =>
  Boolean((message as { [TRIAL]?: Set<string> } | undefined)?.[TRIAL]?.delete(patch));

/**
 * Patches the adapter and Nest's exception handler to call `observer`. It rejects with a
 * `ConfigurationError` if this version of Nest does not call a patched method.
 */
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
  await verifyPatches(adapter);
}

/** Sends a mock request through Nest's router, to check that it calls every patched method. */
async function verifyPatches(adapter: AbstractHttpAdapter): Promise<void> {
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

/** Runs `close` before all shutdown hooks. Returns false before Nest 12, which cannot do that. */
export function closeFirst(
  adapter: { beforeClose?(): unknown },
  close: () => Promise<void>,
): boolean {
  const beforeClose = adapter.beforeClose?.bind(adapter);
  if (beforeClose) adapter.beforeClose = () => close().then(beforeClose);
  return beforeClose !== undefined;
}

/** Returns a list that collects the paths to which the app's modules later bind middleware. */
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
