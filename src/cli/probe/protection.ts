import type { AppView } from '../../catalog/catalog.interface.js';
import { ADMITS_ANYONE } from '../../catalog/warnings/uncovered-handlers.js';
import { getClassName, RANDOM_NAME } from '../../common/classes.js';
import { PIN_GUARD } from '../../dispatch/pin.guard.js';
import { getHostModule, describeProvider, type ProviderRecord } from '../../nest/container.js';
import { listGlobalGuards } from '../../nest/guards.js';
import { readAppMetadata, readDeclaredGuards } from '../../nest/metadata.js';
import type { Route } from '../../nest/routes.js';

const nameGuards = (guards: readonly object[]): string[] =>
  guards.filter((guard) => guard && !(PIN_GUARD in guard)).map(getClassName);

const CLS_MODULE = /^Cls(?:Root)?Module$/;

export interface GuardLookup {
  /** The guards that run for a route, global ones first. */
  (route: Route): string[];
  /** Whether one of the route's guards may authenticate. */
  covers(route: Route): boolean;
}

/** With `counted`, only the guards of these names may authenticate. */
export function createGuardLookup(
  { modules, config }: AppView,
  isRunning: boolean,
  counted: readonly string[],
): GuardLookup {
  const { provided, added } = listGlobalGuards(modules, config, isRunning);
  const lookUpWith = (providers: readonly ProviderRecord[]) => {
    const global = [...providers.map(describeProvider), ...nameGuards(added)];
    return ({ type, methodName }: Route): string[] => [
      ...global,
      ...[type, type.prototype[methodName]].flatMap((owner) =>
        nameGuards(readDeclaredGuards(owner)),
      ),
    ];
  };
  const withoutCls = lookUpWith(
    provided.filter((one) => !CLS_MODULE.test(getHostModule(one).name)),
  );
  const counts = (name: string): boolean =>
    counted.length > 0 ? counted.includes(name) : !ADMITS_ANYONE.test(name);
  return Object.assign(lookUpWith(provided), {
    covers: (route: Route) => withoutCls(route).some(counts),
  });
}

function isPlainData(value: unknown, depth = 0): boolean {
  if (typeof value !== 'object') return ['string', 'number', 'boolean'].includes(typeof value);
  if (value === null) return true;
  const isPlain = Array.isArray(value) || Object.getPrototypeOf(value) === Object.prototype;
  return isPlain && depth < 4 && Object.values(value).every((one) => isPlainData(one, depth + 1));
}

/** The app's own metadata, such as that of `@Roles()` and `@Public()`, which steers its guards. */
export function describeAppMetadata({ type, methodName }: Route): string[] {
  const read = (target: object, prefix: string): string[] =>
    readAppMetadata(target).flatMap(([name, value]) => {
      if (!isPlainData(value)) return [];
      return `${prefix}${RANDOM_NAME.test(name) ? '(decorator)' : name}=${JSON.stringify(value)}`;
    });
  return [...read(type, 'class '), ...read(type.prototype[methodName], '')].sort();
}
