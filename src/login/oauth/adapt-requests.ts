import type { KoaContextWithOIDC } from 'oidc-provider';
import { WRITE_SCOPE } from '../../authorization/agent.interface.js';
import type { LoginSettings } from '../../options/login-options.js';
import type { LoginParts } from '../login-parts.interface.js';
import { DISCOVERY, ROUTES, SIGN_IN_PAGES } from '../paths.js';
import { describeIssuer } from './discovery.js';
import { limitByAddress, type Middleware } from './failures.js';
import { BASE_SCOPE } from './storage.js';

/** oidc-provider sets this cookie, and we remove it: each authorization has its own sign-in. */
export const SESSION_COOKIE = 'mcp_no_session';
/** Holds the id of the authorization that this browser began. */
export const SIGN_IN_COOKIE = 'mcp_sign_in';

/** oidc-provider refuses these without the scope `openid`. An OAuth server is to ignore them. */
const OPENID_PARAMETERS = ['nonce', 'max_age', 'acr_values', 'id_token_hint', 'claims_locales'];

/** Rate-limits the endpoints that anyone may call, and makes oidc-provider speak plain OAuth. */
export function adaptRequests(parts: LoginParts): Middleware {
  const { settings, rates } = parts;
  const base = new URL(settings.issuer).pathname;
  return async (context, next) => {
    const route = context.path.slice(base.length).replace(/\/$/, '');
    const isRegistration = route === ROUTES.registration && context.method === 'POST';
    if (isRegistration) await limitByAddress(context, rates, 'registrationsFromAddress');
    if (route === ROUTES.authorization) {
      await limitByAddress(context, rates, 'authorizationsFromAddress');
      tidyAuthorizationRequest(context, settings);
    }

    await next();

    dropSessionCookie(context);
    if (context.path === DISCOVERY && context.status === 200)
      context.body = describeIssuer(settings);
    if (isRegistration && context.status !== 201)
      await rates.giveBack('registrationsFromAddress', rates.addressFor(context.req));
    if (context.oidc?.route === 'resume') await handleRepeatedResume(context, parts);
  };
}

/** Unknown scopes, `openid` among them, are left out. A request with none gets the default. */
function tidyAuthorizationRequest(context: KoaContextWithOIDC, settings: LoginSettings): void {
  const { scope = '', prompt, ...query } = context.query;
  for (const name of OPENID_PARAMETERS) delete query[name];
  // oidc-provider refuses a repeated parameter.
  if (Array.isArray(scope)) return;
  const asked = scope.split(' ');
  const known = asked.filter((name) => Object.hasOwn(settings.scopes, name));
  const others = asked.includes(WRITE_SCOPE) ? [WRITE_SCOPE, BASE_SCOPE] : [BASE_SCOPE];
  context.query = {
    ...query,
    scope: [...(known.length > 0 ? known : settings.defaultScopes), ...others].join(' '),
    // Every authorization has a sign-in and a consent, whatever `prompt` the client sends.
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

/**
 * oidc-provider's "resume" route redirects to the client after consent. A double click on Allow
 * visits it twice, and the second visit would be an error. Send that one to our own page instead.
 */
async function handleRepeatedResume(
  context: KoaContextWithOIDC,
  { decisions, settings: { issuer } }: LoginParts,
): Promise<void> {
  const uid = context.path.split('/').at(-1)!;
  if (context.status === 303) return decisions.saveCallback(uid, context.response.get('location'));
  if (!(await decisions.read(uid)) || (await context.oidc.provider.Interaction.find(uid))) return;
  context.status = 303;
  context.set('location', `${issuer}${SIGN_IN_PAGES}/${uid}?again`);
}
