import { isLoopback } from '../../common/is-loopback.js';
import type { LoginSettings } from '../../options/login-options.js';
import type { Connection } from '../connections.js';

/** Whether two URLs name the same endpoint, with or without a last slash, and by any loopback name. */
export function isSameResource(one: string, other: string): boolean {
  const [a, b] = [one, other].map((text) => {
    const url = URL.parse(text);
    if (url && isLoopback(url.hostname)) url.hostname = 'localhost';
    return url?.href.replace(/\/$/, '');
  });
  return a !== undefined && a === b;
}

/**
 * Hosts spell `resource` differently from one request to the next, and repeat every scope that they
 * first asked for. Refusing either would make them throw their tokens away.
 */
export function tidyTokenRequest(
  params: Record<string, unknown>,
  connection: Connection,
  settings: LoginSettings,
): void {
  const { resource, scope } = params;
  if (typeof resource === 'string')
    params.resource = connection.resources.find((one) => isSameResource(one, resource)) ?? resource;
  if (typeof scope !== 'string') return;
  const known = scope.split(' ').filter((name) => Object.hasOwn(settings.scopes, name));
  const granted = known.filter((name) => connection.scopes.includes(name));
  params.scope = (granted.length > 0 ? granted : known).join(' ') || undefined;
}
