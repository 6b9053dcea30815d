import { McpAuthorizer } from '../authorization/authorizer.js';
import type {
  McpAuthorizationContext,
  McpDecision,
} from '../interfaces/authorization.interface.js';
import type {
  McpConnectedAgent,
  McpCredentials,
  McpSignIn,
  McpUser,
} from '../interfaces/login.interface.js';
import type { McpRequest } from '../interfaces/request.interface.js';

/** @internal The key, in an authorization context, of the function that reads an agent's token. */
export const CHECK_TOKEN = Symbol.for('nestjs-mcp-controllers:check-token');
const IS_LOGIN = Symbol.for('nestjs-mcp-controllers:login');

/** @internal */
export interface LoginContext extends McpAuthorizationContext {
  readonly [CHECK_TOKEN]?: (request: McpRequest) => Promise<McpDecision>;
}

/** A value, or the sign that there is none. */
export type McpMaybe<T> = T | false | null | undefined | Promise<T | false | null | undefined>;

/**
 * An authorizer that makes the app an OAuth authorization server for its own endpoint. It needs
 * the `login` option and the package oidc-provider.
 */
export abstract class McpLogin extends McpAuthorizer {
  /** Checks what the user typed into our sign-in form. */
  verify?(signIn: McpSignIn, request: McpRequest): McpMaybe<McpUser>;

  /** Reads the user from the app's cookie or session. The request has passed its middleware. */
  identify?(request: McpRequest): McpMaybe<McpUser>;

  /** Gives what the app's guards accept for this user. To refuse the agent, return nothing. */
  abstract credentials(user: McpUser): McpMaybe<McpCredentials>;

  /** Runs after an agent has been revoked, such as to end the session that `credentials` made. */
  disconnected?(user: McpUser, agent: McpConnectedAgent): unknown;

  /** To narrow the decision, or to admit other callers too, override this and call `super`. */
  async authorize(context: McpAuthorizationContext): Promise<McpDecision> {
    const checkToken = (context as LoginContext)[CHECK_TOKEN];
    if (checkToken) return checkToken(context.request);
    throw new Error(
      `${this.constructor.name} is an McpLogin. Set the \`login\` option, and pass the whole context to super.authorize().`,
    );
  }

  /** @internal */
  get [IS_LOGIN](): true {
    return true;
  }
}

/** @internal Unlike `instanceof`, it works across this package's ESM and CommonJS builds. */
export const isLogin = (value: object): value is McpLogin => IS_LOGIN in value;
