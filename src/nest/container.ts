import type { INestApplicationContext, InjectionToken, Type } from '@nestjs/common';
import {
  RouterModule,
  type AbstractHttpAdapter,
  type ApplicationConfig,
  type ModulesContainer,
  type NestContainer,
} from '@nestjs/core';
import type { InstanceWrapper } from '@nestjs/core/injector/instance-wrapper.js';
import type { Module } from '@nestjs/core/injector/module.js';
import { getClassName } from '../common/classes.js';

/** Nest's internal records of a provider and of a module. Only this folder reads their fields. */
export type ProviderRecord = InstanceWrapper;
export type ModuleRecord = Module;

/** Reads an app's modules and configuration. In preview mode the modules have no instances. */
export function readAppInternals(app: INestApplicationContext): {
  modules: ModulesContainer;
  config: ApplicationConfig;
  isPreview: boolean;
} {
  const container: NestContainer = Reflect.get(app, 'container');
  const isPreview = Boolean(Reflect.get(app, 'appOptions')?.preview);
  return { modules: container.getModules(), config: container.applicationConfig!, isPreview };
}

/** The request class of `@nestjs/platform-node`. */
export const getRequestClass = (adapter: AbstractHttpAdapter): Type | undefined =>
  Reflect.get(adapter, 'requestClass');

export const listControllers = (modules: { values(): Iterable<ModuleRecord> }): Type[] =>
  [...modules.values()].flatMap(({ controllers }) =>
    [...controllers.values()].map(({ metatype }) => metatype as Type),
  );

/** Each provider that is an instance of a class, with that class. */
export function listProviderClasses(modules: ModulesContainer): [Type, ProviderRecord][] {
  const all = [...modules.values()].flatMap(({ providers }) => [...providers.values()]);
  return all.flatMap((one): [Type, ProviderRecord][] => {
    const type = one.metatype && !one.inject ? one.metatype : one.instance?.constructor;
    return typeof type === 'function' && !one.isAlias ? [[type as Type, one]] : [];
  });
}

/** Finds the providers and enhancers, in any module, that pass the test. */
export function findProviders(
  modules: ModulesContainer,
  test: (token: InjectionToken, provider: ProviderRecord) => boolean,
): ProviderRecord[] {
  return [...modules.values()].flatMap(({ providers, injectables }) =>
    [...providers.values(), ...injectables.values()].filter((one) => test(one.token, one)),
  );
}

export function getRootModuleName(modules: ModulesContainer): string {
  // The first module is Nest's own.
  const [, root] = modules.values();
  return root!.metatype.name;
}

export const getHostModule = (provider: ProviderRecord): ModuleRecord => provider.host!;
export const findModuleProvider = (
  module: ModuleRecord,
  token: string,
): ProviderRecord | undefined => module.providers.get(token);
export const getInstance = (provider: ProviderRecord): unknown => provider.instance;
export const isPlainValue = (provider: ProviderRecord): boolean => !provider.metatype;
export const isSingleton = (provider: ProviderRecord): boolean =>
  provider.isDependencyTreeStatic() && !provider.isTransient;

export function describeProvider({ isAlias, inject, metatype, instance }: ProviderRecord): string {
  if (isAlias) {
    const [token] = inject as (string | symbol | object)[];
    return typeof token === 'function'
      ? getClassName(token)
      : (token as string | symbol).toString();
  }
  if (inject) return instance ? getClassName(instance) : '(from a factory)';
  return getClassName(metatype ?? instance);
}

/** The controllers that a module declares, or `undefined` if `type` is not a module of the app. */
export function listModuleControllers(
  modules: ModulesContainer,
  type: unknown,
): Type[] | undefined {
  const own = [...modules.values()].filter(({ metatype }) => metatype === type);
  return own.length === 0 ? undefined : listControllers(own);
}

/** Applies the path prefixes of `RouterModule`, which Nest skips in preview mode. */
export function applyRouterModules(modules: ModulesContainer): void {
  for (const { metatype, providers } of modules.values()) {
    if (metatype !== RouterModule) continue;
    const routes = [...providers.values()].find(({ token }) => String(token) === 'Symbol(ROUTES)');
    // Its constructor records the paths.
    if (routes) new RouterModule(modules, routes.instance as never);
  }
}
