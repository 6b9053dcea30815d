import { BadRequestException } from '@nestjs/common';
import type Provider from 'oidc-provider';
import { AGENT, disconnectionMessage, type Agent } from '../authorization/agent.interface.js';
import type { McpAuthorizer } from '../authorization/authorizer.js';
import { AuthorizationUnavailableError, readBearerToken } from '../authorization/ready-made.js';
import { logError } from '../common/log-error.js';
import { isRecord } from '../common/objects.js';
import type { Reply } from '../common/reply.js';
import type {
  McpAuthorizationContext,
  McpDecision,
} from '../interfaces/authorization.interface.js';
import type { McpConnectedAgent, McpUser } from '../interfaces/login.interface.js';
import type { McpRequest } from '../interfaces/request.interface.js';
import type { FeatureParts } from '../invocation/feature.interface.js';
import type { Resolver } from '../nest/providers.js';
import { toLoginPath } from '../options/login-options.js';
import { DEFAULT_NAME } from '../options/settings.js';
import type { PageVisit } from '../platforms/page-visit.js';
import type { Platform } from '../platforms/platform.interface.js';
import type { RouteTable } from '../routing/route-table.js';
import { SealedRecords } from '../store/sealed-records.js';
import { StoreUnavailableError } from '../store/store-unavailable.error.js';
import { isThrottled } from './app-answers.js';
import { Connections, type Connection } from './connections.js';
import { CredentialCache } from './credential-cache.js';
import { Decisions } from './decisions.js';
import { LinkApprovals } from './link-approvals.js';
import type { LoginParts } from './login-parts.interface.js';
import { CHECK_TOKEN, type LoginContext, type McpLogin } from './login.js';
import { createProvider } from './oauth/create-provider.js';
import { mountOtherDiscoveryPaths } from './oauth/discovery.js';
import { loadOidc, OFF_UNDER_JEST } from './oauth/load-oidc.js';
import { mountEndpoints } from './oauth/mount-endpoints.js';
import { AccountPages, readBrowserId } from './pages/account-pages.js';
import { ConsentPages } from './pages/consent-pages.js';
import { answerVisit, PageWriter } from './pages/page-writer.js';
import { UserSignIn } from './pages/user-sign-in.js';
import { AGENTS_PAGE, APPROVAL_PAGES, SIGN_IN_PAGES } from './paths.js';
import { RateLimits } from './rate-limits.js';
import { WritePermission } from './write-permission.js';

/** The form of our tokens. Any other, such as an API key that a subclass admits, is not looked up. */
const ACCESS_TOKEN = /^[\w-]{43}$/;
const UNAUTHORIZED =
  "The app refused this agent's credentials. If it does so again, the user must connect again: ask them to disconnect this server in their application, and sign in anew.";

/** The result of checking a valid access token. */
interface Admission {
  readonly decision: Exclude<McpDecision, false>;
  readonly agent: Agent;
}

/** The OAuth authorization server of one MCP server. */
export class LoginServer {
  readonly connections: Connections;
  /** Each message of a batch is authorized by itself. With this, `credentials` runs once for all. */
  private readonly admissions = new WeakMap<McpRequest, Promise<Admission | undefined>>();

  private constructor(
    private readonly parts: LoginParts,
    /** Absent under a Jest that cannot load it. The login then serves nothing and takes no token. */
    private readonly provider: Provider | undefined,
  ) {
    this.connections = parts.connections;
  }

  static async create(
    { settings: server, catalog, store }: FeatureParts,
    loginFor: Resolver<McpLogin>,
  ): Promise<LoginServer> {
    const oidc = await loadOidc();
    const { id, name, title } = server;
    const settings = server.login!;
    // The default name would tell a user nothing of whose password the form asks for.
    const shownName = title || (name === DEFAULT_NAME ? new URL(settings.resource).host : name);
    const records = new SealedRecords(store.records, settings.secret, `login:${id}`);
    const credentials = new CredentialCache();

    async function announceEnd(
      connection: Connection,
      agent: McpConnectedAgent | undefined,
    ): Promise<void> {
      credentials.drop(connection.id);
      // This cancels the agent's tasks. If the message is lost, each stops at its next heartbeat.
      await store.publish(disconnectionMessage(connection.id)).catch(() => {});
      try {
        if (agent) await (await loginFor({ headers: {} })).disconnected?.(connection.user, agent);
      } catch (error) {
        logError('McpLogin.disconnected() failed', error);
      }
    }

    const idleMs = Math.max(settings.refreshTokenTtlMs, settings.accessTokenTtlMs);
    const parts: LoginParts = {
      settings,
      loginFor,
      records,
      credentials,
      connections: new Connections(records, idleMs, announceEnd),
      decisions: new Decisions(records),
      writePermission: new WritePermission(catalog, settings),
      approvals: new LinkApprovals(records, store.records, server),
      rates: new RateLimits(records),
      pages: new PageWriter(shownName, settings.render),
    };
    return new LoginServer(parts, oidc && createProvider(oidc, parts));
  }

  mount(platform: Platform, endpointPath: string, routes: RouteTable): void {
    const { provider, parts } = this;
    if (!provider) return;
    const base = toLoginPath(endpointPath);
    const [consent, account] = [new ConsentPages(parts, provider), new AccountPages(parts)];
    mountEndpoints(platform, base, provider, parts.settings);
    mountOtherDiscoveryPaths(platform, routes, parts.settings);
    const mount = (path: string, answer: (visit: PageVisit) => Promise<Reply>): void =>
      platform.mountPage(base + path, (visit) => answerVisit(visit, parts.pages, answer));
    mount(`${SIGN_IN_PAGES}/:id`, (visit) => consent.answer(visit));
    mount(AGENTS_PAGE, (visit) => account.answerAgents(visit));
    mount(`${APPROVAL_PAGES}/:id`, (visit) => account.answerApproval(visit));
  }

  /** For `McpLoginService.signIn()`. The URL works only in the browser that was given `returnTo`. */
  async continueAs(returnTo: unknown, user: McpUser): Promise<string> {
    const { provider, parts } = this;
    if (!provider) throw new Error(OFF_UNDER_JEST);
    const { issuer } = parts.settings;
    const path =
      typeof returnTo === 'string' && returnTo.startsWith(issuer)
        ? returnTo.slice(issuer.length)
        : '';
    const uid = path.startsWith(`${SIGN_IN_PAGES}/`) && path.slice(SIGN_IN_PAGES.length + 1);
    const browserId = uid && (await provider.Interaction.find(uid)) ? uid : readBrowserId(path);
    if (!browserId)
      throw new BadRequestException('`returnTo` is not a sign-in that is under way here.');
    return new UserSignIn(parts).issueTicket(issuer + path, browserId, user);
  }

  /** The app's login as an authorizer. Its context lets `super.authorize()` check this server's tokens. */
  readonly authorizerFor: Resolver<McpAuthorizer> = async (request) => {
    const login = await this.parts.loginFor(request);
    return { authorize: (context) => this.authorize(login, context) };
  };

  private async authorize(login: McpLogin, context: McpAuthorizationContext): Promise<McpDecision> {
    let admission: Admission | undefined;
    const checkToken: LoginContext[typeof CHECK_TOKEN] = async (request) => {
      if (!this.admissions.has(request)) this.admissions.set(request, this.admit(request, login));
      admission = await this.admissions.get(request)!.catch(rethrowAsUnavailable);
      // A copy, which a subclass may change.
      return admission ? { ...admission.decision } : false;
    };
    const decision = await login.authorize(Object.assign(context, { [CHECK_TOKEN]: checkToken }));
    // Added here, so that a subclass that builds its own decision cannot lose it.
    return admission && isRecord(decision)
      ? Object.assign({ [AGENT]: admission.agent }, decision)
      : decision;
  }

  private async admit(request: McpRequest, login: McpLogin): Promise<Admission | undefined> {
    const { settings, connections } = this.parts;
    const value = readBearerToken(request) ?? '';
    const token = ACCESS_TOKEN.test(value) && (await this.provider?.AccessToken.find(value));
    if (!token || token.isExpired || token.aud !== settings.resource) return undefined;

    const connection = await connections.find(token.grantId);
    const credentials = connection && (await this.parts.credentials.get(login, connection));
    if (!credentials) return undefined;
    connections.noteUse(connection.id);

    const { subject, claims: stored } = connection.user;
    const claims = { ...stored, ...credentials.claims };
    Object.assign(request, { user: claims });
    const scopes = connection.scopes.filter((scope) => token.scopes.has(scope));
    const decision = { subject, scopes, claims, headers: credentials.headers };
    return { decision, agent: this.createAgent(connection, scopes) };
  }

  private createAgent(connection: Connection, scopes: readonly string[]): Agent {
    const { connections, credentials, writePermission, approvals } = this.parts;
    const { id } = connection;
    return {
      id,
      mayWrite: writePermission.allows(connection, scopes),
      isConnected: async () => (await connections.find(id)) !== undefined,
      reportUnauthorized() {
        credentials.drop(id);
        return UNAUTHORIZED;
      },
      askByLink: (callHash, question) => approvals.ask(connection, callHash, question),
    };
  }
}

/** A 503 makes a host keep its tokens and try again. */
function rethrowAsUnavailable(error: unknown): never {
  if (!(error instanceof StoreUnavailableError) && !isThrottled(error)) throw error;
  const { message, cause } = error as Error;
  throw new AuthorizationUnavailableError(message, { cause });
}
