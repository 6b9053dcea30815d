import type { AppView } from '../../catalog/catalog.interface.js';
import { nameOf, RANDOM_NAME } from '../../common/name-of.js';
import { PIN_GUARD } from '../../dispatch/pin.guard.js';
import { nameOfProvider } from '../../nest/container.js';
import { globalGuardsOf } from '../../nest/guards.js';
import { appMetadataOf, guardsOf } from '../../nest/metadata.js';
import type { Route } from '../../nest/routes.js';

const namesOf = (guards: readonly object[]): string[] =>
  guards.filter((guard) => guard && !(PIN_GUARD in guard)).map(nameOf);

/** Gives the guards that run for a route, global ones first. */
export type GuardLookup = (route: Route) => string[];

export function createGuardLookup({ modules, config }: AppView, isRunning: boolean): GuardLookup {
  const { provided, added } = globalGuardsOf(modules, config, isRunning);
  const global = [...provided.map(nameOfProvider), ...namesOf(added)];

  return ({ type, methodName }) => [
    ...global,
    ...[type, type.prototype[methodName]].flatMap((owner) => namesOf(guardsOf(owner))),
  ];
}

function isPlainData(value: unknown, depth = 0): boolean {
  if (typeof value !== 'object') return ['string', 'number', 'boolean'].includes(typeof value);
  if (value === null) return true;
  const isPlain = Array.isArray(value) || Object.getPrototypeOf(value) === Object.prototype;
  return isPlain && depth < 4 && Object.values(value).every((one) => isPlainData(one, depth + 1));
}

/** The app's own metadata, such as that of `@Roles()` and `@Public()`, which steers its guards. */
export function metadataOf({ type, methodName }: Route): string[] {
  const read = (target: object, prefix: string): string[] =>
    appMetadataOf(target).flatMap(([name, value]) => {
      if (!isPlainData(value)) return [];
      return `${prefix}${RANDOM_NAME.test(name) ? '(decorator)' : name}=${JSON.stringify(value)}`;
    });
  return [...read(type, 'class '), ...read(type.prototype[methodName], '')].sort();
}
