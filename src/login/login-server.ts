import type { Provider } from 'oidc-provider';
import type { McpAuthorizer } from '../authorization/authorizer.js';
import { AuthorizationUnavailableError, bearerTokenOf } from '../authorization/ready-made.js';
import type { McpDecision } from '../interfaces/authorization.interface.js';
import type { McpRequest } from '../interfaces/request.interface.js';
import type { McpRecords } from '../interfaces/store.interface.js';
import type { Resolver } from '../nest/providers.js';
import { loginPathOf, type LoginSettings } from '../options/login-options.js';
import { DEFAULT_NAME, type Settings } from '../options/settings.js';
import type { Platform } from '../platforms/platform.interface.js';
import { SealedRecords } from '../store/sealed-records.js';
import { StoreUnavailableError } from '../store/store-unavailable.error.js';
import { credentialsOf } from './app-answers.js';
import { Connections } from './connections.js';
import type { LoginParts } from './login-parts.interface.js';
import { CHECK_TOKEN, type LoginContext, type McpLogin } from './login.js';
import { createProvider } from './oauth/create-provider.js';
import { loadOidc, OFF_UNDER_JEST } from './oauth/load-oidc.js';
import { mountEndpoints } from './oauth/mount-endpoints.js';
import { PageWriter } from './pages/page-writer.js';
import { SignInPages } from './pages/sign-in-pages.js';
import { PAGES } from './paths.js';
import { RateLimits } from './rate-limits.js';

// Anything else, such as an API key that a subclass admits, costs no look-up in the store.
const ACCESS_TOKEN = /^[\w-]{43}$/;

/** The OAuth authorization server of one MCP server. */
export class LoginServer {
  readonly connections: Connections;
  /** The messages of a batch are authorized one by one, and `credentials` runs once. */
  private readonly decisions = new WeakMap<McpRequest, Promise<McpDecision>>();

  private constructor(
    private readonly parts: LoginParts,
    /** Without it, the login serves nothing and takes no token. */
    private readonly provider: Provider | undefined,
  ) {
    this.connections = parts.connections;
  }

  get signInPages(): SignInPages {
    if (!this.provider) throw new Error(OFF_UNDER_JEST);
    return new SignInPages(this.parts, this.provider);
  }

  static async create(
    { id, name, title }: Settings,
    settings: LoginSettings,
    store: McpRecords,
    loginFor: Resolver<McpLogin>,
  ): Promise<LoginServer> {
    const oidc = await loadOidc();
    // The default name would tell a user nothing of whose password the form asks for.
    const shownName = title || (name === DEFAULT_NAME ? new URL(settings.resource).host : name);
    const records = new SealedRecords(store, settings.secret, `login:${id}`);
    const parts = {
      settings,
      loginFor,
      records,
      connections: new Connections(records),
      rates: new RateLimits(records),
      pages: new PageWriter(shownName, settings.render),
    };
    return new LoginServer(parts, oidc && createProvider(oidc, parts));
  }

  mount(platform: Platform, endpointPath: string): void {
    if (!this.provider) return;
    const { signInPages } = this;
    const base = loginPathOf(endpointPath);
    mountEndpoints(platform, base, this.provider, this.parts.settings);
    platform.mountPage(`${base}${PAGES}/:id`, (visit) => signInPages.answer(visit));
  }

  /** The app's login, whose `super.authorize()` finds this server's tokens through its context. */
  readonly authorizerFor: Resolver<McpAuthorizer> = async (request) => {
    const login = await this.parts.loginFor(request);
    const checkToken: LoginContext[typeof CHECK_TOKEN] = (one) => this.checkToken(one, login);
    return {
      authorize: (context) =>
        login.authorize(Object.assign(context, { [CHECK_TOKEN]: checkToken })),
    };
  };

  private async checkToken(request: McpRequest, login: McpLogin): Promise<McpDecision> {
    if (!this.decisions.has(request)) this.decisions.set(request, this.decide(request, login));
    try {
      const decision = await this.decisions.get(request)!;
      // A copy, which a subclass may change.
      return decision && { ...decision };
    } catch (error) {
      if (!(error instanceof StoreUnavailableError)) throw error;
      throw new AuthorizationUnavailableError(error.message, { cause: error.cause });
    }
  }

  private async decide(request: McpRequest, login: McpLogin): Promise<McpDecision> {
    const value = bearerTokenOf(request) ?? '';
    const token = ACCESS_TOKEN.test(value) && (await this.provider?.AccessToken.find(value));
    if (!token || token.isExpired || token.aud !== this.parts.settings.resource) return false;
    const connection = await this.connections.find(token.grantId);
    const credentials = connection && (await credentialsOf(login, connection.user));
    if (!credentials) return false;

    const { subject, claims: stored } = connection.user;
    const claims = { ...stored, ...credentials.claims };
    Object.assign(request, { user: claims });
    const scopes = connection.scopes.filter((scope) => token.scopes.has(scope));
    return { subject, scopes, claims, headers: credentials.headers };
  }
}
