import { Scope, type InjectionToken, type Type } from '@nestjs/common';
import { ContextIdFactory, ModuleRef, type ModulesContainer } from '@nestjs/core';
import { REQUEST_CONTEXT_ID } from '@nestjs/core/router/request/request-constants.js';
import { findProviders, isSingleton, type ModuleRecord, type ProviderRecord } from './container.js';

/** Returns a provider's instance for a request. It is always the same, unless request-scoped. */
export type Resolver<T = unknown> = (request: object) => T | Promise<T>;

/** Finds the app's providers from any module, whatever their scope. */
export class Providers {
  /** The module that this server's `McpModule.forRoot()` created. */
  readonly module: ModuleRecord;

  constructor(
    readonly modules: ModulesContainer,
    readonly moduleRef: ModuleRef,
  ) {
    this.module = [...modules.values()].find((module) => getModuleRef(module) === moduleRef)!;
  }

  /** Throws when no module provides the token. */
  byToken<T>(token: InjectionToken): Resolver<T> {
    const { moduleRef } = this;
    if (moduleRef.introspect(token as Type).scope === Scope.DEFAULT) {
      const instance = moduleRef.get<T>(token, { strict: false });
      return () => instance;
    }
    return (request) => moduleRef.resolve<T>(token, this.getContextId(request), { strict: false });
  }

  byRecord<T>(wrapper: ProviderRecord): Resolver<T> {
    if (isSingleton(wrapper)) return () => wrapper.instance as T;
    const moduleRef = getModuleRef(wrapper.host!);
    return (request) => moduleRef.resolve<T>(wrapper.token, this.getContextId(request));
  }

  /** Instantiates a class in our own module, with dependencies from its `imports`. */
  async create<T>(type: Type<T>): Promise<Resolver<T>> {
    // A request-scoped class can be instantiated only for a request.
    if (this.isScoped(type))
      return (request) => this.moduleRef.create(type, this.getContextId(request));

    const instance = await this.moduleRef.create(type);
    return () => instance;
  }

  private isScoped(type: Type): boolean {
    const tokens: unknown[] = [...(Reflect.getMetadata('design:paramtypes', type) ?? [])];
    for (const { index, param } of Reflect.getMetadata('self:paramtypes', type) ?? []) {
      tokens[index] = param;
    }
    for (const property of Reflect.getMetadata('self:properties_metadata', type) ?? []) {
      tokens.push(property.type);
    }
    const scoped = findProviders(this.modules, (token) => tokens.includes(token)).some(
      (one) => !one.isDependencyTreeStatic(),
    );
    return scoped || Reflect.getMetadata('scope:options', type)?.scope === Scope.REQUEST;
  }

  // Does what Nest's router does, so that all code serving one request shares its instances.
  private getContextId(request: object): ReturnType<typeof ContextIdFactory.getByRequest> {
    const own = (request as { [REQUEST_CONTEXT_ID]?: object | null })[REQUEST_CONTEXT_ID];
    const contextId = ContextIdFactory.getByRequest(request, own === null ? [] : undefined);
    if (!own) {
      Object.defineProperty(request, REQUEST_CONTEXT_ID, { value: contextId });
      this.moduleRef.registerRequestByContextId(
        Object.assign(request, contextId.payload),
        contextId,
      );
    }
    return contextId;
  }
}

/**
 * Detaches a view of a request from the request's DI scope, so that each object that inherits from
 * the view gets its own request-scoped instances.
 */
export function leaveRequestScope(view: object): void {
  Object.defineProperty(view, REQUEST_CONTEXT_ID, { value: null });
}

const getModuleRef = (module: ModuleRecord): ModuleRef =>
  module.getProviderByKey<ModuleRef>(ModuleRef).instance;
