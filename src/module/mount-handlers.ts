import type { InjectionToken, Type } from '@nestjs/common';
import type { ApplicationConfig } from '@nestjs/core';
import type { Entry } from '../catalog/catalog.interface.js';
import { ConfigurationError } from '../common/configuration.error.js';
import { markHandler } from '../dispatch/handler-marks.js';
import { makePrivate } from '../dispatch/standalone/private-routes.js';
import type { ProviderRecord } from '../nest/container.js';
import type { Providers, Resolver } from '../nest/providers.js';
import { createProviderHandler, createProviderRecord } from '../nest/route-handler.js';
import type { Platform } from '../platforms/platform.interface.js';

/**
 * Mounts a handler that is not in a controller: a provider's method, or a `defineTool()` function.
 */
export function mountHandler(
  { owner, target: { route } }: Entry,
  providers: Providers,
  config: ApplicationConfig,
  platform: Platform | undefined,
): void {
  if (owner.kind === 'controller') return;
  const provider =
    owner.kind === 'provider' ? owner.provider : provide(route.type, owner.inject, providers);
  makePrivate(route.handler);
  markHandler(route);
  platform?.mountPrivate(
    route.path,
    createProviderHandler(route, provider, providers.moduleRef, config),
  );
}

function provide(
  definition: Type,
  inject: readonly InjectionToken[],
  providers: Providers,
): ProviderRecord {
  const dependencies = inject.map((token): Resolver => {
    try {
      return providers.byToken(token);
    } catch {
      const name = typeof token === 'function' ? token.name : String(token);
      throw new ConfigurationError([
        `it injects ${name}, which no module provides. Add it to a module's \`providers\`.`,
      ]);
    }
  });
  return createProviderRecord(definition, new definition(dependencies), providers.module);
}
