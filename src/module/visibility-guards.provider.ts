import type { ScreenFor } from '../authorization/visibility-guards.js';
import type { AppView } from '../catalog/catalog.interface.js';
import type { Server } from '../invocation/server.interface.js';
import { instanceOf, providerIn, type ModuleRecord } from '../nest/container.js';
import type { Guard } from '../nest/covering-guards.js';
import { SERVER_VISIBILITY_GUARDS } from './tokens.js';

export const visibilityGuardsOf = (module: ModuleRecord): readonly Guard[] =>
  instanceOf(providerIn(module, SERVER_VISIBILITY_GUARDS)!) as Guard[];

export async function prepareVisibilityGuards(
  server: Pick<Server, 'settings' | 'catalog' | 'providers'>,
  app: AppView,
): Promise<ScreenFor | undefined> {
  const guards = visibilityGuardsOf(server.providers.module);
  if (guards.length === 0) return undefined;
  const { createScreenFor } = await import('../authorization/visibility-guards.js');
  return createScreenFor(guards, server, app);
}
