import { generateKeyPairSync } from 'node:crypto';
import type { Configuration, KoaContextWithOIDC, Provider } from 'oidc-provider';
import { logError } from '../../common/log-error.js';
import type { LoginSettings } from '../../options/login-options.js';
import { deriveKey } from '../../store/keys.js';
import { credentialsOf } from '../app-answers.js';
import { LIMITS } from '../limits.js';
import type { LoginParts } from '../login-parts.interface.js';
import { PAGES, ROUTES } from '../paths.js';
import { clientMetadataRules } from './client-metadata.js';
import { describeClient } from './describe-client.js';
import {
  answerFailures,
  keepFromStrangers,
  limitByAddress,
  RateLimitError,
  sendErrorPage,
} from './failures.js';
import { finishTokenRequests } from './finish-token-requests.js';
import type { Oidc } from './load-oidc.js';
import { SESSION_COOKIE, shapeRequests } from './shape-requests.js';
import { createStorage } from './storage.js';

const secondsOf = (ms: number): number => Math.round(ms / 1000);
const canonical = (url: string): string => new URL(url).href.replace(/\/$/, '');

/** oidc-provider, cut down to the code flow of OAuth 2.1 for one resource. */
export function createProvider(oidc: Oidc, parts: LoginParts): Provider {
  const { settings } = parts;
  const issuer = new URL(settings.issuer);
  const provider = new oidc.Provider(settings.issuer, {
    adapter: createStorage(parts),
    routes: Object.fromEntries(
      Object.entries(ROUTES).map(([name, route]) => [name, issuer.pathname + route]),
    ),
    interactions: interactionsOf(oidc, settings),
    renderError: (context, { error, error_description }) =>
      sendErrorPage(context, parts.pages, error, error_description),
    cookies: {
      keys: [settings.secret].flat().map((secret) => deriveKey(secret, 'login:cookies')),
      names: { session: SESSION_COOKIE, interaction: 'mcp_sign_in', resume: 'mcp_resume' },
    },
    features: featuresOf(oidc, parts),
    responseTypes: ['code'],
    pkce: { required: () => true },
    ...tokenRules(parts),
    ...clientMetadataRules(oidc, settings.redirectSchemes),
    // It insists on a key. Tokens are opaque and there are no ID tokens, so this one signs nothing.
    jwks: { keys: [generateKeyPairSync('ed25519').privateKey.export({ format: 'jwk' })] },
    fetch: fetchGuarded,
    fetchResponseBodyLimits: {
      'client_id metadata document': LIMITS.clientBytes,
      jwks_uri: 65_536,
    },
  });
  // Its URLs, and whether cookies are Secure, must not depend on a request's headers.
  Object.defineProperties(provider.request, {
    protocol: { value: issuer.protocol.slice(0, -1) },
    host: { value: issuer.host },
  });
  provider.on('authorization.error', keepFromStrangers);
  provider.use(answerFailures(provider, parts));
  provider.use(shapeRequests(parts));
  provider.use(finishTokenRequests(parts));
  return provider;
}

/** One prompt, which every authorization gets. Our pages answer it with a user and a consent. */
function interactionsOf(
  { interactionPolicy: { Prompt, Check } }: Oidc,
  { issuer }: LoginSettings,
): Configuration['interactions'] {
  const prompt = new Prompt(
    { name: 'consent', requestable: true },
    ({ oidc }) => ({ client: describeClient(oidc.client!, String(oidc.params!.redirect_uri)) }),
    new Check(
      'always',
      'the user must sign in',
      'login_required',
      ({ oidc }) => !oidc.result?.consent,
    ),
  );
  return { policy: [prompt], url: (_context, { uid }) => `${issuer}${PAGES}/${uid}` };
}

function featuresOf({ errors }: Oidc, { settings, rates }: LoginParts): Configuration['features'] {
  const off = { enabled: false };
  return {
    devInteractions: off,
    dPoP: off,
    pushedAuthorizationRequests: off,
    rpInitiatedLogout: off,
    userinfo: off,
    registration: { enabled: true, issueRegistrationAccessToken: false },
    revocation: {
      enabled: true,
      allowedPolicy: (_context, client, token) => token.clientId === client.clientId,
    },
    clientIdMetadataDocument: {
      enabled: true,
      ack: 'draft-03',
      async allowFetch(context) {
        await limitByAddress(context!, rates, 'fetchesFromAddress');
        return true;
      },
    },
    resourceIndicators: {
      defaultResource: () => settings.resource,
      useGrantedResource: () => true,
      getResourceServerInfo(_context, resource) {
        if (canonical(resource) !== canonical(settings.resource)) {
          throw new errors.InvalidTarget(`the only resource is ${settings.resource}`);
        }
        const scope = Object.keys(settings.scopes).join(' ');
        return { audience: settings.resource, scope, accessTokenFormat: 'opaque' };
      },
    },
  };
}

function tokenRules(parts: LoginParts): Configuration {
  return {
    ttl: lifetimesOf(parts.settings),
    issueRefreshToken: (_context, client) => client.grantTypeAllowed('refresh_token'),
    rotateRefreshToken: true,
    expiresWithSession: () => false,
    revokeGrantPolicy: () => true,
    async findAccount(context, accountId) {
      const isRefused = context.oidc.entities.RefreshToken && !(await mayRefresh(context, parts));
      return isRefused ? undefined : { accountId, claims: () => ({ sub: accountId }) };
    },
  };
}

const lifetimesOf = (settings: LoginSettings): Configuration['ttl'] => ({
  AccessToken: secondsOf(settings.accessTokenTtlMs),
  RefreshToken: secondsOf(settings.refreshTokenTtlMs),
  Interaction: secondsOf(LIMITS.signInMs),
  Session: 1,
});

/** A host sends its user to sign in again only when a refresh fails, not after a second 401. */
async function mayRefresh(
  context: KoaContextWithOIDC,
  { connections, rates, loginFor }: LoginParts,
): Promise<boolean> {
  const connection = await connections.find(context.oidc.entities.Grant!.jti);
  if (!connection) return false;
  // Each spent token is remembered, in order to notice its reuse.
  if (!(await rates.allows('refreshesOfConnection', connection.id))) throw new RateLimitError();
  try {
    return Boolean(await credentialsOf(await loginFor(context.req), connection.user));
  } catch (error) {
    // The new token opens nothing by itself: each request with it asks again.
    logError('McpLogin.credentials() failed during a refresh', error);
    return true;
  }
}

/** oidc-provider refuses private addresses with a dispatcher, and goes on if it cannot make one. */
const fetchGuarded: Configuration['fetch'] = (url, options) =>
  options && 'dispatcher' in options
    ? fetch(url, options)
    : Promise.reject(new Error('This runtime cannot keep a fetch from private addresses.'));
