import type { KoaContextWithOIDC } from 'oidc-provider';
import type { LoginSettings } from '../../options/login-options.js';
import type { LoginParts } from '../login-parts.interface.js';
import { DISCOVERY, ROUTES } from '../paths.js';
import { limitByAddress, type Middleware } from './failures.js';
import { BASE_SCOPE } from './storage.js';

export const SESSION_COOKIE = 'mcp_no_session';

const OPENID_ONLY = /^(?:claim|id_token_|subject_types_|jwks_uri|request_uri_)/;

/** Counts what anyone may ask for, and turns an OpenID provider's habits into plain OAuth. */
export function shapeRequests({ settings, rates }: LoginParts): Middleware {
  const base = new URL(settings.issuer).pathname;
  return async (context, next) => {
    const route = context.path.slice(base.length);
    if (route === ROUTES.registration)
      await limitByAddress(context, rates, 'registrationsFromAddress');
    if (route === ROUTES.authorization) {
      await limitByAddress(context, rates, 'authorizationsFromAddress');
      settleScopes(context, settings);
    }

    await next();

    dropSessionCookie(context);
    if (context.path === DISCOVERY && context.status === 200) describeAsOAuth(context, settings);
  };
}

/** Unknown scopes, `openid` among them, are left out. A request with none gets the default. */
function settleScopes(context: KoaContextWithOIDC, settings: LoginSettings): void {
  const { scope = '', prompt, nonce: _forIdTokens, ...query } = context.query;
  // oidc-provider refuses a repeated parameter.
  if (Array.isArray(scope)) return;
  const known = scope.split(' ').filter((name) => Object.hasOwn(settings.scopes, name));
  context.query = {
    ...query,
    scope: [...(known.length > 0 ? known : settings.defaultScopes), BASE_SCOPE].join(' '),
    // Every authorization shows both pages, whichever the client asks for.
    prompt: prompt === 'none' ? prompt : 'consent',
  };
}

function dropSessionCookie(context: KoaContextWithOIDC): void {
  const cookies = context.res.getHeader('set-cookie');
  if (!Array.isArray(cookies)) return;
  context.set(
    'set-cookie',
    cookies.filter((cookie) => !cookie.startsWith(SESSION_COOKIE)),
  );
}

function describeAsOAuth(context: KoaContextWithOIDC, { scopes }: LoginSettings): void {
  const all = context.body as Record<string, unknown>;
  context.body = {
    ...Object.fromEntries(Object.entries(all).filter(([key]) => !OPENID_ONLY.test(key))),
    scopes_supported: Object.keys(scopes),
    response_modes_supported: ['query'],
    revocation_endpoint_auth_methods_supported: all.token_endpoint_auth_methods_supported,
  };
}
