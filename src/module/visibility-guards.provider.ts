import type { VisibilityCheckFactory } from '../authorization/visibility-guards.js';
import type { AppView } from '../catalog/catalog.interface.js';
import type { Server } from '../invocation/server.interface.js';
import { getInstance, findModuleProvider, type ModuleRecord } from '../nest/container.js';
import type { Guard } from '../nest/covering-guards.js';
import { SERVER_VISIBILITY_GUARDS } from './tokens.js';

export const readVisibilityGuards = (module: ModuleRecord): readonly Guard[] =>
  getInstance(findModuleProvider(module, SERVER_VISIBILITY_GUARDS)!) as Guard[];

export async function prepareVisibilityGuards(
  server: Pick<Server, 'settings' | 'catalog' | 'providers'>,
  app: AppView,
): Promise<VisibilityCheckFactory | undefined> {
  const guards = readVisibilityGuards(server.providers.module);
  if (guards.length === 0) return undefined;
  const { prepareVisibilityChecks } = await import('../authorization/visibility-guards.js');
  return prepareVisibilityChecks(guards, server, app);
}
