import type { Type } from '@nestjs/common';
import { readPaths, readVersions } from '../nest/metadata.js';
import type { ControllerIdentity } from './types-file.interface.js';

/** Whether a decorator's run-time value is what the source showed, if the source showed it. */
export function agreesWithSource(written: readonly string[] | undefined, actual: unknown): boolean {
  const normalize = (values: readonly unknown[]): string =>
    values.map((value) => String(value).replace(/^\/+|\/+$/g, '')).join('\n');
  return !written || normalize(written) === normalize([actual ?? []].flat());
}

const isMountedAlike = (entry: ControllerIdentity, type: Type): boolean =>
  agreesWithSource(entry.paths, readPaths(type)) &&
  agreesWithSource(entry.versions, readVersions(type));

const hasAllMethods = ({ handlers }: ControllerIdentity, type: Type): boolean =>
  handlers.every(({ method }) => typeof type.prototype[method] === 'function');

/**
 * The entries that may stand for a class of the running app. A name alone does not tell: two files
 * may each have a `UsersController`, and a bundler may rename either. So the path and the version
 * must agree, and then the name or the methods.
 */
export function matchControllers<Entry extends ControllerIdentity>(
  entries: readonly Entry[],
  type: Type,
  appControllers: readonly Type[],
): Entry[] {
  const mountedAlike = entries.filter((entry) => isMountedAlike(entry, type));
  const sameName = mountedAlike.filter(({ name }) => name === type.name);
  if (sameName.length === 1) return sameName;

  const belongsToAnother = (entry: Entry): boolean =>
    appControllers.some(
      (other) =>
        other.name === entry.name && isMountedAlike(entry, other) && hasAllMethods(entry, other),
    );
  const candidates =
    sameName.length > 0 ? sameName : mountedAlike.filter((entry) => !belongsToAnother(entry));
  const fitting = candidates.filter((entry) => hasAllMethods(entry, type));
  const most = Math.max(...fitting.map(({ handlers }) => handlers.length));
  return fitting.filter(({ handlers }) => handlers.length === most);
}
