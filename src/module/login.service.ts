import { ForbiddenException, ServiceUnavailableException } from '@nestjs/common';
import { getMcpCall } from '../dispatch/dispatch.js';
import type { McpConnectedAgent, McpUser } from '../interfaces/login.interface.js';
import { checkUser } from '../login/app-answers.js';
import type { LoginServer } from '../login/login-server.js';
import { DEFAULT_SERVER } from '../options/settings.js';
import { StoreUnavailableError } from '../store/store-unavailable.error.js';
import type { McpServerChoice } from './registry.js';
import type { ServerHost } from './server-host.js';

/** Nest would answer any other error with 500. */
function rethrowOutageAs503(error: unknown): never {
  if (!(error instanceof StoreUnavailableError)) throw error;
  throw new ServiceUnavailableException(error.message, { cause: error.cause });
}

/**
 * Lets the app's own routes sign a user in to an agent, and manage a user's connected agents. Each
 * method throws a 503 while the store is down.
 */
export class McpLoginService {
  /** @internal */
  constructor(private readonly host: ServerHost) {}

  /**
   * Returns the URL of the consent page for this user, to redirect the browser to. It throws a 400
   * if `returnTo` did not come from `login.signInUrl`, and a 403 if the request is an agent's call.
   */
  async signIn(
    request: object,
    returnTo: string,
    user: McpUser,
    choice?: McpServerChoice,
  ): Promise<string> {
    // The agent could otherwise give itself every scope, with no user at the consent page.
    if (getMcpCall(request)) throw new ForbiddenException('An agent cannot sign its user in.');
    const checked = checkUser(user, 'the caller of McpLoginService.signIn()');
    return this.getLogin(choice).continueAs(returnTo, checked).catch(rethrowOutageAs503);
  }

  async list(subject: string, choice?: McpServerChoice): Promise<McpConnectedAgent[]> {
    const listed = await this.getLogin(choice)
      .connections.listAgents(subject)
      .catch(rethrowOutageAs503);
    return listed.map(({ agent }) => agent);
  }

  /** Disconnects one of the user's agents, or all without `id`. Returns false if there was none. */
  async revoke(subject: string, id?: string, choice?: McpServerChoice): Promise<boolean> {
    return this.getLogin(choice).connections.endAgents(subject, id).catch(rethrowOutageAs503);
  }

  private getLogin({ server = DEFAULT_SERVER }: McpServerChoice = {}): LoginServer {
    const login = this.host.find(server) && this.host.logins.get(server);
    if (!login) throw new Error(`The MCP server "${server}" is disabled, or has no \`login\`.`);
    return login;
  }
}
