import type { KoaContextWithOIDC } from 'oidc-provider';
import { sign } from '../../store/keys.js';
import { LIMITS } from '../limits.js';
import type { LoginParts } from '../login-parts.interface.js';
import type { Middleware } from './failures.js';
import { CLIENTS, UNSPENT } from './storage.js';

/** How long after its first use a refresh token still works, for parallel calls and lost answers. */
const GRACE_MS = 60_000;
const SPENT_AT = 'spent at';

/**
 * Spends the code or refresh token once oidc-provider has made the access token. That is the last
 * step, so a client whose request failed with the store can send the same one again.
 */
export function finishTokenRequests(parts: LoginParts): Middleware {
  const { records, connections } = parts;
  return async (context, next) => {
    await next();
    if (context.oidc?.route !== 'token' || context.status !== 200) return;
    const { AuthorizationCode: code, RefreshToken: refreshToken } = context.oidc.entities;
    const { jti, grantId } = (code ?? refreshToken)!;
    const body = context.body as { scope?: string; refresh_token?: string };
    // An empty `scope` is no legal value.
    body.scope ||= undefined;
    await keepAlive(context, grantId!, parts);
    if (!code) body.refresh_token = await rotate(jti, grantId!, parts);
    if (code ? await records.take(UNSPENT, jti) : body.refresh_token) return;

    // The code or token was used before. We cannot tell the thief from the client, so both lose access.
    await connections.end(grantId!);
    context.status = 400;
    context.body = { error: 'invalid_grant', error_description: 'it has been used already' };
  };
}

/** Gives the refresh token that follows this one, or `undefined` if it was spent too long ago. */
async function rotate(
  token: string,
  connectionId: string,
  { records, settings }: LoginParts,
): Promise<string | undefined> {
  // The successor is derived, so replicas that refresh at once agree on it. A client cannot derive
  // it, since the connection's id is secret.
  const successor = sign(connectionId, token);
  // A parallel refresh writes SPENT_AT and then deletes UNSPENT. Reading them in the opposite order
  // means that we always see at least one of the two.
  const isUnspent = await records.get(UNSPENT, token);
  const spentAt = await records.get<number>(SPENT_AT, token);
  if (spentAt !== undefined) return Date.now() - spentAt <= GRACE_MS ? successor : undefined;
  if (!isUnspent) return undefined;

  const ttlMs = settings.refreshTokenTtlMs;
  const iat = Math.floor(Date.now() / 1000);
  const payload = await records.get<object>('RefreshToken', token);
  const renewed = { ...payload, jti: successor, iat, exp: iat + Math.round(ttlMs / 1000) };
  await records.set('RefreshToken', successor, renewed, ttlMs);
  await records.set(UNSPENT, successor, true, ttlMs);
  await records.set(SPENT_AT, token, Date.now(), ttlMs);
  await records.delete(UNSPENT, token).catch(() => {});
  return successor;
}

/** Getting tokens extends the life of the connection, and of the client's registration. */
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
