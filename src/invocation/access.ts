import { WRITE_SCOPE } from '../authorization/agent.interface.js';
import type { Named } from '../authorization/authorize.js';
import { getOwnerKey, type Caller } from '../authorization/caller.js';
import { findResource, findTemplate } from '../authorization/find-resource.js';
import type { Grant } from '../authorization/grant.js';
import { buildChallenge } from '../authorization/oauth.js';
import type { Entry } from '../catalog/catalog.interface.js';
import { Failure } from '../common/failure.js';
import type { McpRequest } from '../interfaces/request.interface.js';
import { isReadOnly } from '../results/call-failures.js';
import type { Server } from './server.interface.js';

/** Runs the `visibilityGuards` of the entry that a message asks for, which is hidden until then. */
export function checkVisibility(
  { catalog }: Pick<Server, 'catalog'>,
  grant: Grant,
  named: Named,
): Promise<void> {
  const { tool, prompt, resource } = named;
  if (resource === undefined) {
    const entry = tool === undefined ? catalog.prompts.get(prompt!) : catalog.tools.get(tool);
    return grant.check(entry ? [entry] : []);
  }
  // Several resources may match a URI, and the best visible one wins, so check them all.
  const fitting = [...catalog.resources.values()].filter(
    ({ info, template }) =>
      (info.uri ?? info.uriTemplate) === resource || template?.match(resource),
  );
  return grant.check(fitting);
}

/** The visible entry that a message asks for. A completion refers to a template by its text. */
export function findNamedEntry({ catalog }: Server, grant: Grant, named: Named): Entry | undefined {
  const { tool, prompt, resource } = named;
  if (tool !== undefined) return grant.find(catalog.tools, tool);
  if (prompt !== undefined) return grant.find(catalog.prompts, prompt);
  if (resource === undefined) return undefined;
  return findTemplate(catalog, grant, resource) ?? findResource(catalog, grant, resource)?.resource;
}

export function checkScopes(
  { settings }: Server,
  { grant, request }: Caller,
  entry: Entry | undefined,
): Failure | undefined {
  if (!entry) return undefined;
  if (grant.hasScopesFor(entry)) {
    if (grant.agent?.mayWrite !== false || isReadOnly(entry)) return undefined;
    // A host asks its user to consent again only for a scope that its token lacks.
    const challenge = buildChallenge(settings, request, [
      ...grant.authorization.scopes,
      WRITE_SCOPE,
    ]);
    return Failure.refusal(
      403,
      'insufficient_scope: the user has not allowed this agent to make changes',
      {
        headers: { 'www-authenticate': challenge },
      },
    );
  }
  const { scopes } = entry.info;
  return Failure.refusal(403, `insufficient_scope: this needs ${scopes.join(' ')}`, {
    headers: { 'www-authenticate': buildChallenge(settings, request, scopes) },
  });
}

/** Counts a caller's messages against the rate limit. */
export function countMessages(
  server: Server,
  caller: Caller,
  messages: number,
): Promise<Failure | undefined> {
  return throttle(server, getOwnerKey(caller), messages);
}

/** Counts a refused request against its address. */
export const countRefusal = (server: Server, request: McpRequest): Promise<Failure | undefined> =>
  throttle(server, `refused:${request.ip}`, 1);

async function throttle(
  { rateLimiter, settings }: Server,
  key: string,
  requests: number,
): Promise<Failure | undefined> {
  const waitMs = await rateLimiter?.consume(`${settings.id}:${key}`, requests);
  if (!waitMs) return undefined;
  const seconds = Math.ceil(waitMs / 1000);
  return Failure.refusal(429, `Too many requests for \`rateLimit\`. Try again in ${seconds} s.`, {
    headers: { 'retry-after': String(seconds) },
  });
}
