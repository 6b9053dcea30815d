import type { McpRequest } from '../interfaces/request.interface.js';
import type { Providers } from '../nest/providers.js';

/** Our own authorizers get ready while the app boots, so that a fault in their set-up stops it. */
export const PREPARE = Symbol.for('nestjs-mcp-controllers:prepare');

/** Marks the class McpAuthorizer itself, so that the other build of this package knows it too. */
export const BASE_CLASS = Symbol.for('nestjs-mcp-controllers:authorizer');

export interface Prepared {
  [PREPARE]?(providers: Providers): Promise<unknown>;
}

/** The caller may be in the right, but there is no telling now. It is answered with 503. */
export class AuthorizationUnavailableError extends Error {}

export const bearerTokenOf = ({ headers }: McpRequest): string | undefined =>
  /^Bearer +(\S+) *$/i.exec(headers.authorization ?? '')?.[1];

/** The scopes in a token's claims or a user record, as OAuth servers write them. */
export function scopesOf(claims: Readonly<Record<string, unknown>>): string[] {
  const scopes = claims.scope ?? claims.scp ?? claims.scopes;
  const list: unknown = typeof scopes === 'string' ? scopes.split(' ') : scopes;
  return Array.isArray(list) ? list.filter((scope) => typeof scope === 'string' && scope) : [];
}
