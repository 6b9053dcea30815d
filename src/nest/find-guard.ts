import type { CanActivate, InjectionToken, Type } from '@nestjs/common';
import { ModuleRef } from '@nestjs/core';
import { ConfigurationError } from '../common/configuration.error.js';
import { findProviders, type ModuleRecord, type ProviderRecord } from './container.js';
import type { Providers, Resolver } from './providers.js';

function dependenciesOf(wrapper: ProviderRecord): ProviderRecord[] {
  const properties = wrapper.getPropertiesMetadata()?.map((property) => property.wrapper);
  // Each module has a ModuleRef of its own.
  return [...(wrapper.getCtorMetadata() ?? []), ...(properties ?? [])].filter(
    (one) => one && one.token !== ModuleRef,
  );
}

/** The provider that a module gets for a token from its imports. */
function importedBy(module: ModuleRecord, token: InjectionToken): ProviderRecord | undefined {
  const sources = new Set(module.imports);
  for (const source of sources) {
    if (source.exports.has(token) && source.providers.has(token))
      return source.providers.get(token);
    for (const inner of source.imports) if (source.exports.has(inner.metatype)) sources.add(inner);
  }
  return undefined;
}

/**
 * The instance of a guard that a server means. Modules may set one class up with different keys,
 * so the server's `imports` decide, and without them the app's instances must agree.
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
    dependenciesOf(one).every((own) => (importedBy(providers.module, own.token) ?? own) === own);
  const fitting = all.filter(fitsImports);
  if (fitting.length === 0) {
    return providers.create(guard).catch((error: Error) => {
      throw refuse(
        'make',
        `Add the modules that it needs to McpModule's \`imports\`. ${error.message}`,
      );
    });
  }

  const dependencies = new Set(fitting.flatMap(dependenciesOf));
  if (new Set([...dependencies].map(({ token }) => token)).size < dependencies.size) {
    const modules = fitting.map(({ host }) => host?.name).join(', ');
    throw refuse(
      'choose',
      `These modules do not give it the same dependencies: ${modules}. Add the one whose guard you mean to McpModule's \`imports\`.`,
    );
  }
  return providers.byRecord(fitting[0]!);
}
