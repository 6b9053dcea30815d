import type { AbstractHttpAdapter, HttpAdapterHost } from '@nestjs/core';

type UseAdapter = (adapter: AbstractHttpAdapter) => void;

/** Calls back as soon as the app has its HTTP adapter. An application context never has one. */
export function onAdapter(host: HttpAdapterHost, use: UseAdapter): void {
  if (host.init$) return void host.init$.subscribe(() => host.httpAdapter && use(host.httpAdapter));

  // Before Nest 11.1.4 there is no event. A testing module gets its adapter after its providers.
  if (host.httpAdapter) return deferMiddleware(host.httpAdapter, use);
  onFirstAccess(host, 'httpAdapter', 'set', () => deferMiddleware(host.httpAdapter, use));
}

/**
 * Express makes its router for the first middleware, and ignores `query parser` and the routing
 * settings from then on. The app has yet to set them, so our middleware waits for that moment.
 */
function deferMiddleware(adapter: AbstractHttpAdapter, use: UseAdapter): void {
  if (adapter.getType() !== 'express') return use(adapter);
  const express: { use: (...args: unknown[]) => unknown } = adapter.getInstance();
  const add = express.use;
  const waiting: unknown[][] = [];
  express.use = (...args) => waiting.push(args);
  try {
    use(adapter);
  } finally {
    express.use = add;
  }
  const makesRouter = 'lazyrouter' in express ? 'lazyrouter' : 'router';
  onFirstAccess(express, makesRouter, 'get', () => waiting.forEach((args) => express.use(...args)));
}

/** Runs `then` once: before the property is first read, or after it is first written. */
function onFirstAccess(object: object, key: string, access: 'get' | 'set', then: () => void): void {
  const own = Object.getOwnPropertyDescriptor(object, key);
  const restore = (): unknown =>
    own ? Object.defineProperty(object, key, own) : Reflect.deleteProperty(object, key);
  Object.defineProperty(object, key, {
    configurable: true,
    get() {
      if (access === 'set') return undefined;
      restore();
      then();
      return Reflect.get(object, key);
    },
    set(value: unknown) {
      restore();
      Reflect.set(object, key, value);
      then();
    },
  });
}
