import { createHash } from 'node:crypto';
import { splitName } from '../common/text.js';
import { PathTemplate } from '../routing/path-template.js';
import type { Located } from './catalog.interface.js';

const MAX_LENGTH = 64;
export const LEGAL_NAME = /^[A-Za-z0-9_-]{1,64}$/;

/** Appends a short hash of `identity` to a name, shortening the name if needed. */
export function withDigest(name: string, identity: string): string {
  const digest = createHash('sha256').update(identity).digest('hex').slice(0, 6);
  return `${name.slice(0, MAX_LENGTH - digest.length - 1).replace(/_$/, '')}_${digest}`;
}

/** Joins words into a name. One that is too long is shortened, and ends with its hash. */
export function joinName(words: readonly string[]): string {
  const name = words.join('_');
  return name.length > MAX_LENGTH ? withDigest(name, name) : name;
}

/** `GET /projects/:id` is `get_projects_by_id`. */
export function nameFromPath(method: string, path: string): string {
  const words = splitName(new PathTemplate(path).describe((name) => `/by/${name}/`));
  return joinName([method.toLowerCase(), ...(words.length > 0 ? words : ['root'])]);
}

/** A route is named by its verb and path, and any other method by its own name. */
export const defaultName = ({ target, standalone }: Located): string =>
  standalone
    ? joinName(splitName(target.route.methodName))
    : nameFromPath(target.method, target.route.ownPath);

export function checkToolName(name: unknown): string[] {
  if (typeof name !== 'string' || LEGAL_NAME.test(name)) return [];
  return [
    `its name "${name}" is not legal. Give it a \`name\` of 1 to 64 letters, digits, "_" or "-".`,
  ];
}
