import type { Provider } from '@nestjs/common';
import type { ModulesContainer } from '@nestjs/core';
import type { McpAuthorizer } from '../authorization/authorizer.js';
import { BASE_CLASS, PREPARE, type Prepared } from '../authorization/ready-made.js';
import {
  findProviders,
  getInstance,
  isSingleton,
  findModuleProvider,
  type ModuleRecord,
  type ProviderRecord,
} from '../nest/container.js';
import { readModuleExports } from '../nest/metadata.js';
import type { Providers, Resolver } from '../nest/providers.js';
import { DEFAULT_SERVER, serverError } from '../options/settings.js';
import type { McpStaticOptions } from './module-options.interface.js';
import { SERVER_AUTHORIZER } from './tokens.js';

/** Makes the `authorizer` option a provider of its server's module. */
export function authorizerProvider({ authorizer, imports = [] }: McpStaticOptions): Provider[] {
  const provide = SERVER_AUTHORIZER;
  if (authorizer === undefined) return [];
  if (typeof authorizer !== 'function') return [{ provide, useValue: authorizer }];
  // Reuse an exported instance, because its module may have dependencies that ours cannot see.
  const isExported = imports.some((module) => readModuleExports(module).includes(authorizer));
  return [isExported ? { provide, useExisting: authorizer } : { provide, useClass: authorizer }];
}

/** The providers that could be a server's authorizer: its own, or else the app's `McpAuthorizer`. */
export function findAuthorizers(
  id: string,
  module: ModuleRecord,
  modules: ModulesContainer,
): ProviderRecord[] {
  const own = findModuleProvider(module, SERVER_AUTHORIZER);
  if (own || id !== DEFAULT_SERVER) return own ? [own] : [];
  return findProviders(
    modules,
    (token) => typeof token === 'function' && Object.hasOwn(token, BASE_CLASS),
  );
}

export async function prepareAuthorizer(
  id: string,
  provider: ProviderRecord,
  providers: Providers,
): Promise<Resolver<McpAuthorizer>> {
  if (isSingleton(provider)) {
    const instance = getInstance(provider) as Partial<McpAuthorizer & Prepared> | null;
    if (typeof instance?.authorize !== 'function') {
      throw serverError(id, ['its authorizer has no `authorize` method. Extend McpAuthorizer.']);
    }
    await instance[PREPARE]?.(providers);
  }
  return providers.byRecord(provider);
}
