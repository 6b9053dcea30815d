import type { CanActivate, Type } from '@nestjs/common';
import type { ApplicationConfig } from '@nestjs/core';
import type { ModuleRecord, ProviderRecord } from './container.js';
import { listGlobalGuards } from './guards.js';
import { readDeclaredGuards } from './metadata.js';
import type { Providers, Resolver } from './providers.js';
import type { Route } from './routes.js';

export type Guard = Type<CanActivate> | CanActivate;

/** A chosen guard that applies to a route, and how to get the instance that Nest would use. */
export interface CoveringGuard {
  readonly guard: Guard;
  readonly resolve: Resolver<CanActivate>;
}

/**
 * The classes and instances by which the app may refer to a provider. A request-scoped provider has
 * no instance.
 */
const listIdentities = ({ isAlias, inject, metatype, instance }: ProviderRecord): unknown[] => [
  isAlias ? inject?.[0] : metatype,
  instance,
  instance?.constructor,
];

/** Returns a function that lists which of the `chosen` guards apply to a route, in Nest's order. */
export function createGuardMatcher(
  chosen: readonly Guard[],
  providers: Providers,
  config: ApplicationConfig,
): (route: Route, provider?: ProviderRecord) => CoveringGuard[] {
  const matchChosen = (
    identities: unknown[],
    createResolver: () => Resolver<CanActivate>,
  ): CoveringGuard[] => {
    const guard = chosen.find((one) => identities.includes(one));
    return guard ? [{ guard, resolve: createResolver() }] : [];
  };
  const matchInstance = (instance: object | undefined): CoveringGuard[] =>
    matchChosen([instance, instance?.constructor], () => () => instance as CanActivate);

  const { provided, added } = listGlobalGuards(providers.modules, config, true);
  const global = [
    ...provided.flatMap((one) => matchChosen(listIdentities(one), () => providers.byRecord(one))),
    ...added.flatMap(matchInstance),
  ];
  const modules = new Map<unknown, ModuleRecord>();
  for (const module of [...providers.modules.values()].reverse()) {
    for (const { metatype } of module.controllers.values()) modules.set(metatype, module);
  }

  return ({ type, handler }, provider) => {
    // Each module has its own instance of a guard, possibly with different dependencies.
    const injectables = (provider?.host ?? modules.get(type))?.injectables;
    const own = [...readDeclaredGuards(type), ...readDeclaredGuards(handler)].flatMap(
      (declared) => {
        if (typeof declared !== 'function') return matchInstance(declared);
        const record = injectables?.get(declared);
        return record ? matchChosen([declared], () => providers.byRecord(record)) : [];
      },
    );
    return [...global, ...own];
  };
}
