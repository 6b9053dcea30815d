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
import { readHandlerParameters } from './handler-parameters.js';
import { copyMetadata } from './metadata.js';
import type { Route } from './routes.js';

/** Finds the guards, pipes, interceptors and filters that a method or its class names by class. */
function findEnhancers({ type, methodName, handler }: Route, module: Module): InstanceWrapper[] {
  const declared: unknown[] = [
    ...Object.keys(ENHANCER_KEY_TO_SUBTYPE_MAP).flatMap((key) =>
      [type, handler].flatMap((owner) => Reflect.getMetadata(key, owner) ?? []),
    ),
    ...readHandlerParameters(type, methodName).flatMap(({ pipes }) => pipes),
  ];
  return declared
    .filter((one): one is Type => typeof one === 'function')
    .map((enhancer) => {
      const wrapper = module.injectables.get(enhancer);
      if (wrapper) return wrapper;
      // Nest ignores decorators on a `useFactory` or `useValue` provider, so this would never run.
      throw new ConfigurationError([
        `Nest has not built its ${enhancer.name}, since ${type.name} is a custom provider. List the class itself in \`providers\`, and alias it with \`useExisting\`.`,
      ]);
    });
}

/**
 * Returns a function that wraps an instance for Nest's router. Nest reads guards from the function
 * that it calls, and an instance may have replaced its method with one that has no metadata. The
 * wrapper's method has the declared method's metadata, and calls the instance's current method.
 */
function createInstanceWrapper({
  methodName,
  handler,
}: Route): (instance: object) => Record<string, unknown> {
  function forward(this: object, ...args: unknown[]): unknown {
    return Object.getPrototypeOf(this)[methodName](...args);
  }
  copyMetadata(handler, Object.defineProperty(forward, 'name', { value: methodName }));
  return (instance) => Object.create(instance, { [methodName]: { value: forward } });
}

/** Creates a provider record for an instance that Nest did not create, as if `host` provided it. */
export function createProviderRecord(type: Type, instance: object, host: Module): InstanceWrapper {
  const provider = { name: type.name, token: type, metatype: type };
  return new InstanceWrapper({ ...provider, instance, isResolved: true, host });
}

/** Builds the request handler that Nest's router would build if a provider were a controller. */
export function createProviderHandler(
  route: Route,
  wrapper: InstanceWrapper,
  moduleRef: ModuleRef,
  config: ApplicationConfig,
): (...args: unknown[]) => unknown {
  const module = wrapper.host!;
  const container: NestContainer = Reflect.get(moduleRef, 'container');
  // Nest attaches request-scoped global enhancers only to controllers. Attaching them to the
  // provider would make it and all its dependents request-scoped, so we load them here instead.
  const scoped = [
    ...config.getGlobalRequestGuards(),
    ...config.getGlobalRequestPipes(),
    ...config.getGlobalRequestInterceptors(),
    ...config.getGlobalRequestFilters(),
    ...findEnhancers(route, module).filter((enhancer) => !enhancer.isDependencyTreeStatic()),
  ];
  const holder = { getEnhancersMetadata: () => scoped } as InstanceWrapper;
  const wrapInstance = createInstanceWrapper(route);
  const instance: object = wrapper.instance ?? Object.create(route.type.prototype);
  const injector = new Injector();
  const providerInjector = {
    async loadPerContext(_standIn: unknown, _module: Module, _controllers: unknown, id: ContextId) {
      await injector.loadEnhancersPerContext(holder, id, wrapper);
      const wrappers = new Map([[wrapper.token, wrapper]]);
      return wrapInstance(await injector.loadPerContext(instance, module, wrappers, id, wrapper));
    },
  } as Injector;
  const asController = {
    id: wrapper.id,
    name: wrapper.name,
    instance: wrapInstance(instance),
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
