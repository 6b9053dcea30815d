import { describeProvider, type ProviderRecord } from '../../nest/container.js';
import type { Settings } from '../../options/settings.js';
import type { AppView, BootWarning } from '../catalog.interface.js';
import { isAppWide, isUnder } from '../middleware-paths.js';

/**
 * Nest binds a module's app-wide middleware under the global prefix, where `/mcp` is not. A guard
 * that runs at the endpoint would miss what that middleware sets up, and fail for every caller.
 */
export function findSkippedMiddleware(
  { id, path, appMiddleware }: Settings,
  authorizers: readonly ProviderRecord[],
  { config, middlewarePaths = [] }: AppView,
): BootWarning[] {
  const isFromGuards = authorizers.some((one) => describeProvider(one).startsWith('fromGuards('));
  if (!appMiddleware || !isFromGuards) return [];
  const isSkipped =
    middlewarePaths.some((bound) => isAppWide(bound, config)) &&
    !middlewarePaths.some((bound) => isUnder(bound, path));
  if (!isSkipped) return [];
  const prefix = config.getGlobalPrefix().replace(/^\/|\/$/g, '');
  const text =
    `The MCP server "${id}" runs guards at ${path}, outside the global prefix, where the app's middleware does not run. ` +
    `A guard that needs that middleware, such as one that uses nestjs-cls, fails for every caller. If yours does, set \`path: '/${prefix}${path}'\`.`;
  return prefix ? [{ kind: 'skipped-middleware', text }] : [];
}
