import type { IncomingHttpHeaders } from 'node:http';
import { VERSION_NEUTRAL, VersioningType, type VersioningOptions } from '@nestjs/common';
import { isForwarded, getHeaderRole } from '../common/header-names.js';
import type { Route } from '../nest/routes.js';

/** Selects the caller's headers that are passed on to a route. `dropped` is in lower case. */
export function forwardHeaders(
  sent: IncomingHttpHeaders,
  dropped: readonly string[] | undefined,
): IncomingHttpHeaders {
  const connection = sent.connection?.toLowerCase();
  const hopByHop = connection === 'keep-alive' ? undefined : connection?.split(/[\s,]+/);
  const headers: IncomingHttpHeaders = { accept: 'application/json, */*;q=0.8' };
  // HTTP/2 has a pseudo-header in place of Host.
  if (typeof sent[':authority'] === 'string') headers.host = sent[':authority'];
  for (const name in sent) {
    if (!isForwarded(name) || dropped?.includes(name)) continue;
    // A header listed in `Connection` is dropped, unless it has a security role. Otherwise a caller
    // could remove `X-Forwarded-For` or `Authorization` just by listing it.
    if (hopByHop?.includes(name) && !getHeaderRole(name)) continue;
    headers[name] = sent[name];
  }
  return headers;
}

/** Replaces the caller's own credentials with the `headers` that the authorizer returned. */
export function exchangeCredentials(
  headers: IncomingHttpHeaders,
  credentials: Readonly<Record<string, string>> | undefined,
): void {
  if (!credentials) return;
  delete headers.authorization;
  delete headers.cookie;
  Object.assign(headers, credentials);
}

/** Sets the header that selects the route's API version, whatever version the caller sent. */
export function setVersionHeader(
  headers: IncomingHttpHeaders,
  route: Route,
  versioning: VersioningOptions | undefined,
): void {
  if (route.version === undefined) return;
  const [version] = [route.version].flat();
  if (versioning?.type === VersioningType.HEADER) {
    const name = versioning.header.toLowerCase();
    if (version === VERSION_NEUTRAL) delete headers[name];
    else headers[name] = String(version);
  } else if (versioning?.type === VersioningType.MEDIA_TYPE && version !== VERSION_NEUTRAL) {
    // Nest reads the version from the first parameter of the first type.
    const [type] = headers.accept!.split(/[,;]/);
    headers.accept = `${type};${versioning.key}${String(version)}`;
  }
}
