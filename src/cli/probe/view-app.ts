import type { ApplicationConfig } from '@nestjs/core';
import type { AppView } from '../../catalog/catalog.interface.js';
import { addPrivateRoutes } from '../../dispatch/standalone/private-routes.js';
import { findHost } from '../../module/server-host.js';
import { applyRouterModules, readAppInternals } from '../../nest/container.js';
import { probeQueryParser } from '../../platforms/query-parser.js';
import { RouteTable } from '../../routing/route-table.js';
import type { LoadedApp } from './load-app.js';

/**
 * Reports no hidden routes, because that depends on the adapter and versioning that main.ts sets.
 */
class UnrankedRouteTable extends RouteTable {
  override createShadowTest(): () => boolean {
    return () => false;
  }
}

/** Replaces pipes with their classes, because in preview mode an instance is empty or missing. */
function withPipeClasses(config: ApplicationConfig): ApplicationConfig {
  const pipes = config
    .getGlobalPipes()
    .filter(Boolean)
    .map((pipe) => (Object.keys(pipe).length === 0 ? pipe.constructor : pipe));
  return Object.create(config, { getGlobalPipes: { value: () => pipes } });
}

/** What the catalog reads of an app, whether it is running or in preview mode. */
export function viewApp({ source, app, platform }: LoadedApp): AppView {
  const { modules, config: ownConfig } = readAppInternals(app);
  const isRunning = source === 'app';
  if (!isRunning) {
    applyRouterModules(modules);
    addPrivateRoutes(modules);
  }
  const config = isRunning ? ownConfig : withPipeClasses(ownConfig);
  const Table = source === 'module' ? UnrankedRouteTable : RouteTable;
  const routes =
    (isRunning && findHost(app)?.prepareRoutes()) || new Table(modules, config, platform);
  return { modules, config, routes, queryParser: probeQueryParser(platform) };
}
