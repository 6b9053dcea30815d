import { RequestMethod, type HttpServer, type Type } from '@nestjs/common';
import { ENHANCER_KEY_TO_SUBTYPE_MAP } from '@nestjs/common/constants.js';
import type { ApplicationConfig, ContextId, ModuleRef, NestContainer } from '@nestjs/core';
import { Injector } from '@nestjs/core/injector/injector.js';
import { InstanceWrapper } from '@nestjs/core/injector/instance-wrapper.js';
import type { Module } from '@nestjs/core/injector/module.js';
import { NoopGraphInspector } from '@nestjs/core/inspector/noop-graph-inspector.js';
import type { RouterExplorer } from '@nestjs/core/router/router-explorer.js';
import { RoutesResolver } from '@nestjs/core/router/routes-resolver.js';
import { ConfigurationError } from '../common/configuration.error.js';
import { parametersOf } from './handler-parameters.js';
import { copyMetadata } from './metadata.js';
import type { Route } from './routes.js';

/** The guards, pipes, interceptors and filters that a method names by class. */
function enhancersOf({ type, methodName, handler }: Route, module: Module): InstanceWrapper[] {
  const declared: unknown[] = [
    ...Object.keys(ENHANCER_KEY_TO_SUBTYPE_MAP).flatMap((key) =>
      [type, handler].flatMap((owner) => Reflect.getMetadata(key, owner) ?? []),
    ),
    ...parametersOf(type, methodName).flatMap(({ pipes }) => pipes),
  ];
  return declared
    .filter((one): one is Type => typeof one === 'function')
    .map((enhancer) => {
      const wrapper = module.injectables.get(enhancer);
      if (wrapper) return wrapper;
      // Nest does not read the decorators of a `useFactory` or `useValue` provider, and would skip it.
      throw new ConfigurationError([
        `Nest has not built its ${enhancer.name}, since ${type.name} is a custom provider. List the class itself in \`providers\`, and alias it with \`useExisting\`.`,
      ]);
    });
}

/**
 * Nest reads the guards from the function that it calls, and an instance may have replaced its
 * method. A stand-in's method has the declared one's metadata, and calls the instance's current one.
 */
function standInsFor({
  methodName,
  handler,
}: Route): (instance: object) => Record<string, unknown> {
  function forward(this: object, ...args: unknown[]): unknown {
    return Object.getPrototypeOf(this)[methodName](...args);
  }
  copyMetadata(handler, Object.defineProperty(forward, 'name', { value: methodName }));
  return (instance) => Object.create(instance, { [methodName]: { value: forward } });
}

/** A record for an instance that Nest did not make, as if a module provided it. */
export function recordFor(type: Type, instance: object, host: Module): InstanceWrapper {
  const provider = { name: type.name, token: type, metatype: type };
  return new InstanceWrapper({ ...provider, instance, isResolved: true, host });
}

/** What Nest's router would make of the method if it were a controller's. */
export function createRouteHandler(
  route: Route,
  wrapper: InstanceWrapper,
  moduleRef: ModuleRef,
  config: ApplicationConfig,
): (...args: unknown[]) => unknown {
  const module = wrapper.host!;
  const container: NestContainer = Reflect.get(moduleRef, 'container');
  // Nest ties request-scoped global enhancers to controllers alone. Tying them to the provider
  // would make it, and all that injects it, request-scoped; so they are loaded here instead.
  const scoped = [
    ...config.getGlobalRequestGuards(),
    ...config.getGlobalRequestPipes(),
    ...config.getGlobalRequestInterceptors(),
    ...config.getGlobalRequestFilters(),
    ...enhancersOf(route, module).filter((enhancer) => !enhancer.isDependencyTreeStatic()),
  ];
  const holder = { getEnhancersMetadata: () => scoped } as InstanceWrapper;
  const standInFor = standInsFor(route);
  const instance: object = wrapper.instance ?? Object.create(route.type.prototype);
  const injector = new Injector();
  const providerInjector = {
    async loadPerContext(_standIn: unknown, _module: Module, _controllers: unknown, id: ContextId) {
      await injector.loadEnhancersPerContext(holder, id, wrapper);
      const wrappers = new Map([[wrapper.token, wrapper]]);
      return standInFor(await injector.loadPerContext(instance, module, wrappers, id, wrapper));
    },
  } as Injector;
  const asController = {
    id: wrapper.id,
    name: wrapper.name,
    instance: standInFor(instance),
    isDependencyTreeStatic: () =>
      scoped.length === 0 && wrapper.isDependencyTreeStatic() && !wrapper.isTransient,
    isDependencyTreeDurable: () => scoped.length === 0 && wrapper.isDependencyTreeDurable(),
  } as InstanceWrapper;

  const resolver = new RoutesResolver(container, config, providerInjector, NoopGraphInspector);
  const explorer: RouterExplorer = Reflect.get(resolver, 'routerExplorer');
  Reflect.set(explorer, 'logger', { log() {} });
  let routeHandler!: (...args: unknown[]) => unknown;
  const collector = { post: (_path: string, made: typeof routeHandler) => (routeHandler = made) };
  explorer.applyPathsToRouterProxy(
    collector as unknown as HttpServer,
    [
      {
        path: [route.path],
        requestMethod: RequestMethod.POST,
        targetCallback: asController.instance[route.methodName] as () => Promise<void>,
        methodName: route.methodName,
      },
    ],
    asController,
    module.token,
    {},
    '',
  );
  return routeHandler;
}
