import type { CanActivate, InjectionToken, Type } from '@nestjs/common';
import { ModuleRef } from '@nestjs/core';
import { ConfigurationError } from '../common/configuration.error.js';
import { findProviders, type ModuleRecord, type ProviderRecord } from './container.js';
import type { Providers, Resolver } from './providers.js';

function listDependencies(wrapper: ProviderRecord): ProviderRecord[] {
  const properties = wrapper.getPropertiesMetadata()?.map((property) => property.wrapper);
  // Leave out ModuleRef: each module has its own, so it would always count as a difference.
  return [...(wrapper.getCtorMetadata() ?? []), ...(properties ?? [])].filter(
    (one) => one && one.token !== ModuleRef,
  );
}

/** Finds the provider that a module's imports export for a token. */
function findImported(module: ModuleRecord, token: InjectionToken): ProviderRecord | undefined {
  const sources = new Set(module.imports);
  for (const source of sources) {
    if (source.exports.has(token) && source.providers.has(token))
      return source.providers.get(token);
    for (const inner of source.imports) if (source.exports.has(inner.metatype)) sources.add(inner);
  }
  return undefined;
}

/**
 * Finds the instance of a guard that a server should use. Two modules may configure the same class
 * differently, for example with different JWT keys. The server's `imports` choose between them. If
 * they do not, all instances must have the same dependencies.
 */
export async function findGuard(
  guard: Type<CanActivate>,
  providers: Providers,
): Promise<Resolver<CanActivate>> {
  const refuse = (verb: string, advice: string): Error =>
    new ConfigurationError([
      `Cannot ${verb} ${guard.name} for McpAuthorizer.fromGuards(). ${advice}`,
    ]);
  const all = findProviders(providers.modules, (token, one) =>
    [token, one.metatype].includes(guard),
  );
  const imported = all.find(({ host }) => providers.module.imports.has(host!));
  if (imported) return providers.byRecord(imported);

  const fitsImports = (one: ProviderRecord): boolean =>
    listDependencies(one).every(
      (own) => (findImported(providers.module, own.token) ?? own) === own,
    );
  const fitting = all.filter(fitsImports);
  if (fitting.length === 0) {
    return providers.create(guard).catch((error: Error) => {
      throw refuse(
        'make',
        `Add the modules that it needs to McpModule's \`imports\`. ${error.message}`,
      );
    });
  }

  const dependencies = new Set(fitting.flatMap(listDependencies));
  if (new Set([...dependencies].map(({ token }) => token)).size < dependencies.size) {
    const modules = fitting.map(({ host }) => host?.name).join(', ');
    throw refuse(
      'choose',
      `These modules do not give it the same dependencies: ${modules}. Add the one whose guard you mean to McpModule's \`imports\`.`,
    );
  }
  return providers.byRecord(fitting[0]!);
}
