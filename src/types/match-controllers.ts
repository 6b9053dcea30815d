import type { Type } from '@nestjs/common';
import { readPaths, readVersions } from '../nest/metadata.js';
import type { ControllerIdentity } from './types-file.interface.js';

/** Compares paths or versions. `written` is absent for a computed value, and then agrees with any. */
export function agreesWithSource(written: readonly string[] | undefined, actual: unknown): boolean {
  const normalize = (values: readonly unknown[]): string =>
    values.map((value) => String(value).replace(/^\/+|\/+$/g, '')).join('\n');
  return !written || normalize(written) === normalize([actual ?? []].flat());
}

const hasSameAddress = (entry: ControllerIdentity, type: Type): boolean =>
  agreesWithSource(entry.paths, readPaths(type)) &&
  agreesWithSource(entry.versions, readVersions(type));

const hasAllMethods = ({ handlers }: ControllerIdentity, type: Type): boolean =>
  handlers.every(({ method }) => typeof type.prototype[method] === 'function');

/**
 * The file's entries that may describe a class of the running app. A name is not enough: two files
 * may each have a `UsersController`, and a bundler may rename either. So the path and the version
 * must agree, and then the name or the methods.
 */
export function matchControllers<Entry extends ControllerIdentity>(
  entries: readonly Entry[],
  type: Type,
  appControllers: readonly Type[],
): Entry[] {
  const sameAddress = entries.filter((entry) => hasSameAddress(entry, type));
  const sameName = sameAddress.filter(({ name }) => name === type.name);
  if (sameName.length === 1) return sameName;

  const belongsToAnother = (entry: Entry): boolean =>
    appControllers.some(
      (other) =>
        other.name === entry.name && hasSameAddress(entry, other) && hasAllMethods(entry, other),
    );
  const candidates =
    sameName.length > 0 ? sameName : sameAddress.filter((entry) => !belongsToAnother(entry));
  const fitting = candidates.filter((entry) => hasAllMethods(entry, type));
  // A smaller controller's methods may be a subset of this one's, so prefer the fullest match.
  const most = Math.max(...fitting.map(({ handlers }) => handlers.length));
  return fitting.filter(({ handlers }) => handlers.length === most);
}
