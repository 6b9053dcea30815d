import type { AbstractHttpAdapter, HttpAdapterHost } from '@nestjs/core';

type UseAdapter = (adapter: AbstractHttpAdapter) => void;

/** Calls `use` as soon as the app has its HTTP adapter. An application context never has one. */
export function onAdapter(host: HttpAdapterHost, use: UseAdapter): void {
  if (host.init$) return void host.init$.subscribe(() => host.httpAdapter && use(host.httpAdapter));

  // Before Nest 11.1.4 there is no event. A testing module gets its adapter after its providers.
  if (host.httpAdapter) return deferMiddleware(host.httpAdapter, use);
  onFirstAccess(host, 'httpAdapter', 'set', () => deferMiddleware(host.httpAdapter, use));
}

/** Runs `use`, but holds back the middleware that it adds until the adapter can accept it. */
function deferMiddleware(adapter: AbstractHttpAdapter, use: UseAdapter): void {
  const add: (...args: unknown[]) => unknown = Reflect.get(adapter, 'use');
  const waiting: unknown[][] = [];
  adapter.use = (...args: unknown[]) => waiting.push(args);
  try {
    use(adapter);
  } finally {
    adapter.use = add;
  }
  const addAll = (): void => waiting.splice(0).forEach((args) => adapter.use(...args));

  const instance: object = adapter.getInstance();
  if (adapter.getType() === 'express') {
    // Express creates its router with the first middleware, and ignores `query parser` and the
    // routing settings from then on. The app has not set those yet, so wait until it needs the
    // router.
    onFirstAccess(instance, 'lazyrouter' in instance ? 'lazyrouter' : 'router', 'get', addAll);
  } else if ('use' in instance) addAll();
  else {
    // Fastify gets `use` from a plugin, which a testing module has not registered yet.
    const init = adapter.init.bind(adapter);
    adapter.init = () => init().then(addAll);
  }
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
