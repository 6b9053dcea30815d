import type { KoaContextWithOIDC } from 'oidc-provider';
import { LIMITS } from '../limits.js';
import type { LoginParts } from '../login-parts.interface.js';
import type { Middleware } from './failures.js';
import { CLIENTS, UNSPENT } from './storage.js';

/**
 * Spends the code or refresh token once oidc-provider has made the new tokens. That is the last
 * step, so a client whose request failed with the store can send the same one again.
 */
export function finishTokenRequests(parts: LoginParts): Middleware {
  const { records, connections } = parts;
  return async (context, next) => {
    await next();
    if (context.oidc?.route !== 'token' || context.status !== 200) return;

    const { AuthorizationCode: code, RotatedRefreshToken: old } = context.oidc.entities;
    const { jti, grantId } = (code ?? old)!;
    // An empty `scope` is no legal value.
    (context.body as { scope?: string }).scope ||= undefined;
    await keepAlive(context, grantId!, parts);
    if (await records.take(UNSPENT, jti)) return;

    // Two parties hold it, and there is no telling which one is the thief.
    await connections.end(grantId!);
    context.status = 400;
    context.body = { error: 'invalid_grant', error_description: 'it has been used already' };
  };
}

async function keepAlive(
  { oidc }: KoaContextWithOIDC,
  connectionId: string,
  { settings, records, connections }: LoginParts,
): Promise<void> {
  const refreshMs = oidc.entities.RefreshToken ? settings.refreshTokenTtlMs : 0;
  await connections.renew(connectionId, Math.max(refreshMs, settings.accessTokenTtlMs));

  const { clientId } = oidc.client!;
  const registered = await records.get(CLIENTS, clientId);
  if (registered) await records.set(CLIENTS, clientId, registered, LIMITS.usedClientMs);
}
