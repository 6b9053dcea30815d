import type { CanActivate, Type } from '@nestjs/common';
import type { ApplicationConfig } from '@nestjs/core';
import type { ModuleRecord, ProviderRecord } from './container.js';
import { globalGuardsOf } from './guards.js';
import { guardsOf } from './metadata.js';
import type { Providers, Resolver } from './providers.js';
import type { Route } from './routes.js';

export type Guard = Type<CanActivate> | CanActivate;

/** One of the chosen guards, with the instance that Nest's router uses for a route. */
export interface CoveringGuard {
  readonly guard: Guard;
  readonly resolve: Resolver<CanActivate>;
}

/** Whatever says which class or instance a provider gives. A request-scoped one has no instance. */
const identitiesOf = ({ isAlias, inject, metatype, instance }: ProviderRecord): unknown[] => [
  isAlias ? inject?.[0] : metatype,
  instance,
  instance?.constructor,
];

/** Gives those of `chosen` that cover a route, in the order in which Nest runs them. */
export function createCoverage(
  chosen: readonly Guard[],
  providers: Providers,
  config: ApplicationConfig,
): (route: Route, provider?: ProviderRecord) => CoveringGuard[] {
  const covering = (
    identities: unknown[],
    resolverOf: () => Resolver<CanActivate>,
  ): CoveringGuard[] => {
    const guard = chosen.find((one) => identities.includes(one));
    return guard ? [{ guard, resolve: resolverOf() }] : [];
  };
  const ofInstance = (instance: object | undefined): CoveringGuard[] =>
    covering([instance, instance?.constructor], () => () => instance as CanActivate);

  const { provided, added } = globalGuardsOf(providers.modules, config, true);
  const global = [
    ...provided.flatMap((one) => covering(identitiesOf(one), () => providers.byRecord(one))),
    ...added.flatMap(ofInstance),
  ];
  const modules = new Map<unknown, ModuleRecord>();
  for (const module of [...providers.modules.values()].reverse()) {
    for (const { metatype } of module.controllers.values()) modules.set(metatype, module);
  }

  return ({ type, handler }, provider) => {
    // Each module has its own instance, which may have other dependencies than the next one's.
    const injectables = (provider?.host ?? modules.get(type))?.injectables;
    const own = [...guardsOf(type), ...guardsOf(handler)].flatMap((declared) => {
      if (typeof declared !== 'function') return ofInstance(declared);
      const record = injectables?.get(declared);
      return record ? covering([declared], () => providers.byRecord(record)) : [];
    });
    return [...global, ...own];
  };
}
