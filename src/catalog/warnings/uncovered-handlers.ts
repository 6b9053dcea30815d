import { getClassName } from '../../common/classes.js';
import { PIN_GUARD } from '../../dispatch/pin.guard.js';
import { readDeclaredGuards } from '../../nest/metadata.js';
import type { Settings } from '../../options/settings.js';
import type { AppView, BootWarning, CheckedCatalog, Entry } from '../catalog.interface.js';
import { isAppWide } from '../middleware-paths.js';

/** Guards that do not authenticate: rate limiters, and the one that sets up nestjs-cls. */
export const ADMITS_ANYONE = /^(?:ClsGuard|\w*Throttler\w*Guard)$/;

/**
 * Warns about handlers that anyone could call. Authentication middleware that is bound to
 * controllers does not run for a provider's method, so with no authorizer and no guard nothing
 * protects it.
 */
export function findUncoveredHandlers(
  { entries }: CheckedCatalog,
  { allowUnauthenticated }: Settings,
  { config, middlewarePaths = [] }: AppView,
): BootWarning[] {
  if (!allowUnauthenticated) return [];
  if (middlewarePaths.every((path) => isAppWide(path, config))) return [];

  const hasGuard = ({ target: { route } }: Entry): boolean =>
    config.getGlobalRequestGuards().length > 0 ||
    [
      ...config.getGlobalGuards(),
      ...readDeclaredGuards(route.type),
      ...readDeclaredGuards(route.handler),
    ].some((guard) => guard && !(PIN_GUARD in guard) && !ADMITS_ANYONE.test(getClassName(guard)));
  return entries
    .filter((entry) => entry.owner.kind !== 'controller' && !hasGuard(entry))
    .map((entry) => ({
      kind: 'uncovered-handler',
      entry,
      text: "it answers callers who have no credentials: no guard covers it, and the middleware that is bound to the app's controllers does not run for it. Give it a guard, move it to such a controller, or set an `authorizer`.",
    }));
}
