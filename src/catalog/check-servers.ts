import type { BootProblem } from '../common/configuration.error.js';
import { getHostModule, type ProviderRecord } from '../nest/container.js';
import { DEFAULT_SERVER, serverProblem, type Settings } from '../options/settings.js';
import type { AppView } from './catalog.interface.js';
import { cannotExpose, listServerIds, type Candidate } from './discover.js';

export function checkServers(servers: readonly Settings[], { routes }: AppView): BootProblem[] {
  return servers.flatMap(({ id, path, enabled }, index) => {
    const earlier = servers.slice(0, index);
    const samePath = (other: { path: string }): boolean =>
      other.path.toLowerCase() === path.toLowerCase();
    const route = enabled && routes.routes.find((one) => samePath(one) && one.method !== 'OPTIONS');
    const twin = enabled && earlier.find((other) => other.enabled && samePath(other));
    return [
      earlier.some((other) => other.id === id) &&
        'another McpModule.forRoot() has the same id. Give each its own `id`.',
      twin && `the server "${twin.id}" is at ${path} too. Give each its own \`path\`.`,
      route && `${route.type.name}.${route.methodName} is at ${path} too. Set another \`path\`.`,
    ].flatMap((problem) => (problem ? serverProblem(id, 'clash', problem) : []));
  });
}

export function checkServerIds(
  decorated: readonly Candidate[],
  servers: readonly Settings[],
): BootProblem[] {
  const ids = servers.map(({ id }) => id);
  return decorated.flatMap((candidate) =>
    // An entry that names no server is fine even with no default server: `tools` may list it.
    (candidate.options.server === undefined ? [] : listServerIds(candidate))
      .filter((id) => !ids.includes(id))
      .map((id) =>
        cannotExpose(
          candidate,
          `there is no server "${id}". Set \`server\` to one of: ${ids.join(', ')}.`,
        ),
      ),
  );
}

export function emptyServer({ discover, id }: Settings, found: number): string {
  if (found > 0)
    return 'it is empty: `readOnly` is set, and no tool has `readOnlyHint`. Expose a GET route, or set the hint.';
  const decorator = id === 'default' ? '@McpTool()' : `@McpTool({ server: '${id}' })`;
  return discover
    ? `it is empty. Put ${decorator} on a controller method, or list a routeTool() in \`tools\`.`
    : 'it is empty, since `discover` is false. List what it exposes in `tools`, `resources` or `prompts`.';
}

/** A server needs one authorizer, or none and `allowUnauthenticated`. */
export function checkAccess(
  { id, allowUnauthenticated }: Settings,
  authorizers: readonly ProviderRecord[],
): BootProblem[] {
  if (authorizers.length === (allowUnauthenticated ? 0 : 1)) return [];
  const rule = 'A server needs exactly one of an authorizer and `allowUnauthenticated`.';
  const provider = id === DEFAULT_SERVER ? ' or provide McpAuthorizer' : '';
  const modules = authorizers.map((one) => getHostModule(one).name).join(' and ');
  const byCount = [
    `it has no authorizer. Set \`authorizer\`${provider}; or, to serve everyone, set \`allowUnauthenticated: true\`. ${rule}`,
    `it has both an authorizer and \`allowUnauthenticated\`. Remove one of them. ${rule}`,
    `${modules} each provide McpAuthorizer. Keep one, or choose with the \`authorizer\` option.`,
  ];
  return [serverProblem(id, 'authorizer', byCount[Math.min(authorizers.length, 2)]!)];
}
