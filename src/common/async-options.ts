import type { FactoryProvider, Provider, Type } from '@nestjs/common';
import { ConfigurationError } from './configuration.error.js';

/** Nest's three ways to give a module its options asynchronously. Set exactly one. */
export interface AsyncOptionsSource<Options, Factory> {
  inject?: FactoryProvider['inject'];
  useFactory?: (...dependencies: never[]) => Options | Promise<Options>;
  /** A class that Nest instantiates for this module. */
  useClass?: Type<Factory>;
  /** A provider that one of `imports` exports. */
  useExisting?: Type<Factory>;
}

/** Returns why `forRootAsync()` cannot use this source, if so. A class must implement `method`. */
export function checkAsyncSource(
  { useFactory, useClass, useExisting }: AsyncOptionsSource<unknown, unknown>,
  method: string,
): string | undefined {
  const given = [useFactory, useClass, useExisting].filter((one) => one !== undefined);
  if (given.length === 1 && typeof given[0] === 'function') return undefined;
  return `forRootAsync() needs exactly one of \`useFactory\`, \`useClass\` and \`useExisting\`. A class must have ${method}().`;
}

/** The providers that put the options under `token`. */
export function asyncOptionsProviders<Method extends string>(
  token: string | symbol,
  source: AsyncOptionsSource<unknown, Record<Method, () => unknown>>,
  method: Method,
): Provider[] {
  const { inject, useFactory, useClass, useExisting } = source;
  if (useFactory) return [{ provide: token, inject, useFactory }];

  const type = (useClass ?? useExisting)!;
  const create = (factory: Record<Method, () => unknown>): unknown => {
    if (typeof factory[method] === 'function') return factory[method]();
    throw new ConfigurationError([
      `Cannot take the options of forRootAsync() from ${type.name}: it has no ${method}(). Add that method.`,
    ]);
  };
  return [{ provide: token, inject: [type], useFactory: create }, ...(useClass ? [useClass] : [])];
}
