import type { McpRequest } from '../interfaces/request.interface.js';
import type { Providers } from '../nest/providers.js';

/** A method of our own authorizers that runs at boot, so that a setup mistake stops the boot. */
export const PREPARE = Symbol.for('nestjs-mcp-controllers:prepare');

/**
 * Marks the class McpAuthorizer itself, so that both the ESM and the CommonJS build recognise it.
 */
export const BASE_CLASS = Symbol.for('nestjs-mcp-controllers:authorizer');

export interface Prepared {
  [PREPARE]?(providers: Providers): Promise<unknown>;
}

/** The caller's credentials cannot be checked right now. It is answered with 503, not 401. */
export class AuthorizationUnavailableError extends Error {}

export const readBearerToken = ({ headers }: McpRequest): string | undefined =>
  /^Bearer +(\S+) *$/i.exec(headers.authorization ?? '')?.[1];

/** The scopes in a token's claims or a user record, as OAuth servers write them. */
export function readScopes(claims: Readonly<Record<string, unknown>>): string[] {
  const scopes = claims.scope ?? claims.scp ?? claims.scopes;
  const list: unknown = typeof scopes === 'string' ? scopes.split(' ') : scopes;
  return Array.isArray(list) ? list.filter((scope) => typeof scope === 'string' && scope) : [];
}
