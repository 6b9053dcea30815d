import {
  createSignatureCache,
  type SignatureCache,
} from '../../arguments/signature/signature-context.js';
import type { AppView, Catalog } from '../../catalog/catalog.interface.js';
import { describeTool } from '../../catalog/describe-tool.js';
import { locate } from '../../catalog/locate.js';
import { hasOwnRoute } from '../../dispatch/handler-marks.js';
import { listControllers } from '../../nest/container.js';
import type { Route } from '../../nest/routes.js';
import type { RouteReport } from '../report.interface.js';
import { isConfigurationError } from './failure.js';
import { describeAppMetadata, type GuardLookup } from './protection.js';

/** Builds a tool from the route as the boot would, and returns the boot's problems and warnings. */
async function tryAsTool(
  { type, methodName }: Route,
  view: AppView,
  cache: SignatureCache,
): Promise<Pick<RouteReport, 'obstacle' | 'warnings'>> {
  const owner = { kind: 'controller' } as const;
  // A default name that is too long is no obstacle.
  const options = { name: 'trial' };
  try {
    const candidate = { kind: 'tool', label: '', type, methodName, owner, options } as const;
    const warnings = new Set<string>();
    for (const one of locate(candidate, view, 0)) {
      // The boot warns of a shared DTO once, but each row has to stand alone.
      const { signature } = await describeTool(one, view, { ...cache, warned: new Set() });
      for (const warning of signature.warnings) warnings.add(warning);
    }
    return { obstacle: null, warnings: [...warnings] };
  } catch (error) {
    if (!isConfigurationError(error)) throw error;
    return { obstacle: error.problems.join(' '), warnings: [] };
  }
}

/** The routes whose handler is no tool of these catalogs, by path. */
export async function describeOtherRoutes(
  view: AppView,
  catalogs: readonly Catalog[],
  findGuards: GuardLookup,
): Promise<RouteReport[]> {
  const exposed = catalogs.flatMap(({ tools }) =>
    [...tools.values()].map((one) => one.target.route),
  );
  const others = view.routes.routes.filter(
    ({ type, methodName }) =>
      hasOwnRoute(type.prototype[methodName]) &&
      !exposed.some((one) => one.type === type && one.methodName === methodName),
  );
  const cache = createSignatureCache(() => listControllers(view.modules));
  const reports: RouteReport[] = [];
  for (const route of others.sort((a, b) => a.path.localeCompare(b.path, 'en'))) {
    reports.push({
      route: `${route.method} ${route.path}`,
      handler: `${route.type.name}.${route.methodName}`,
      guards: findGuards(route),
      metadata: describeAppMetadata(route),
      ...(await tryAsTool(route, view, cache)),
    });
  }
  return reports;
}
