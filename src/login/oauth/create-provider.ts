import { generateKeyPairSync } from 'node:crypto';
import { Logger } from '@nestjs/common';
import type { Configuration, KoaContextWithOIDC, Provider } from 'oidc-provider';
import { logError } from '../../common/log-error.js';
import type { LoginSettings } from '../../options/login-options.js';
import { deriveKey } from '../../store/keys.js';
import { isThrottled } from '../app-answers.js';
import { LIMITS } from '../limits.js';
import type { LoginParts } from '../login-parts.interface.js';
import { ROUTES, SIGN_IN_PAGES } from '../paths.js';
import { clientMetadataRules } from './client-metadata.js';
import { describeClient } from './describe-client.js';
import {
  answerFailures,
  preventOpenRedirect,
  limitByAddress,
  RateLimitError,
  sendErrorPage,
} from './failures.js';
import { fetchPublic } from './fetch-public.js';
import { finishTokenRequests } from './finish-token-requests.js';
import type { Oidc } from './load-oidc.js';
import { SESSION_COOKIE, adaptRequests, SIGN_IN_COOKIE } from './adapt-requests.js';
import { createStorage } from './storage.js';
import { isSameResource } from './tidy-token-request.js';

const toSeconds = (ms: number): number => Math.round(ms / 1000);

/** oidc-provider, cut down to the code flow of OAuth 2.1 for one resource. */
export function createProvider(oidc: Oidc, parts: LoginParts): Provider {
  const { settings } = parts;
  const issuer = new URL(settings.issuer);
  const provider = new oidc.Provider(settings.issuer, {
    adapter: createStorage(oidc, parts),
    routes: Object.fromEntries(
      Object.entries(ROUTES).map(([name, route]) => [name, issuer.pathname + route]),
    ),
    interactions: configureInteractions(oidc, settings),
    renderError: (context, { error, error_description }) =>
      sendErrorPage(context, parts.pages, error, error_description),
    cookies: {
      keys: [settings.secret].flat().map((secret) => deriveKey(secret, 'login:cookies')),
      names: { session: SESSION_COOKIE, interaction: SIGN_IN_COOKIE, resume: 'mcp_resume' },
    },
    features: configureFeatures(oidc, parts),
    responseTypes: ['code'],
    pkce: { required: () => true },
    ...configureTokens(parts),
    ...clientMetadataRules(oidc, settings.redirectSchemes),
    // oidc-provider requires a key. Tokens are opaque and there are no ID tokens, so this one signs nothing.
    jwks: { keys: [generateKeyPairSync('ed25519').privateKey.export({ format: 'jwk' })] },
    fetch: (url, options) =>
      fetchForClient(oidc, new URL(url as string), options?.signal ?? undefined),
    fetchResponseBodyLimits: {
      'client_id metadata document': LIMITS.clientBytes,
      jwks_uri: LIMITS.fetchedBytes,
    },
  });
  // The provider's URLs, and whether cookies are Secure, must not depend on a request's headers.
  Object.defineProperties(provider.request, {
    protocol: { value: issuer.protocol.slice(0, -1) },
    host: { value: issuer.host },
  });
  provider.on('authorization.error', preventOpenRedirect);
  provider.use(answerFailures(provider, parts));
  provider.use(adaptRequests(parts));
  provider.use(finishTokenRequests(parts));
  return provider;
}

/** One prompt, which every authorization gets. Our pages answer it with a user and a consent. */
function configureInteractions(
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
  return { policy: [prompt], url: (_context, { uid }) => `${issuer}${SIGN_IN_PAGES}/${uid}` };
}

function configureFeatures(
  { errors }: Oidc,
  { settings, rates }: LoginParts,
): Configuration['features'] {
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
      enabled: settings.metadataDocuments,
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
        if (!isSameResource(resource, settings.resource)) {
          throw new errors.InvalidTarget(`the only resource is ${settings.resource}`);
        }
        const scope = Object.keys(settings.scopes).join(' ');
        return { audience: settings.resource, scope, accessTokenFormat: 'opaque' };
      },
    },
  };
}

function configureTokens(parts: LoginParts): Configuration {
  return {
    ttl: configureLifetimes(parts.settings),
    issueRefreshToken: (_context, client) => client.grantTypeAllowed('refresh_token'),
    // `finishTokenRequests` rotates them, with a grace period.
    rotateRefreshToken: false,
    expiresWithSession: () => false,
    revokeGrantPolicy: () => true,
    async findAccount(context, accountId) {
      const isRefused = context.oidc.entities.RefreshToken && !(await mayRefresh(context, parts));
      return isRefused ? undefined : { accountId, claims: () => ({ sub: accountId }) };
    },
  };
}

const configureLifetimes = (settings: LoginSettings): Configuration['ttl'] => ({
  AccessToken: toSeconds(settings.accessTokenTtlMs),
  RefreshToken: toSeconds(settings.refreshTokenTtlMs),
  Interaction: toSeconds(LIMITS.signInMs),
  Session: 1,
});

/**
 * Refuses the refresh for a user whom the app no longer admits. A host sends its user to sign in
 * again only when a refresh fails, so with a fresh token it would just keep getting 401.
 */
async function mayRefresh(
  context: KoaContextWithOIDC,
  { connections, credentials, rates, loginFor }: LoginParts,
): Promise<boolean> {
  const connection = await connections.find(context.oidc.entities.Grant!.jti);
  if (!connection) return false;
  // Limited because each spent token stays in the store, so that its reuse can be noticed.
  if (!(await rates.allows('refreshesOfConnection', connection.id))) throw new RateLimitError();
  try {
    return Boolean(await credentials.askAgain(await loginFor(context.req), connection));
  } catch (error) {
    if (isThrottled(error)) throw error;
    // Allowing the refresh is safe: each request with the new token calls `credentials()` again.
    logError('McpLogin.credentials() failed during a refresh', error);
    return true;
  }
}

/** For a client's metadata document, and its keys. oidc-provider would log no failure of either. */
async function fetchForClient(
  { Provider }: Oidc,
  url: URL,
  signal: AbortSignal | undefined,
): Promise<Response> {
  const context = Provider.ctx;
  try {
    return await fetchPublic(url, signal);
  } catch (error) {
    if (context) context.state.hasFetchFailed = true;
    new Logger('McpModule').warn(
      `The login could not fetch a client's document or keys from ${url.origin}: ${JSON.stringify((error as Error).message)}. If this server has no direct way to the internet, set \`login.metadataDocuments: false\`, and hosts register instead.`,
    );
    throw error;
  }
}
