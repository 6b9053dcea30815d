import type {
  McpPromptEntry,
  McpResourceEntry,
  McpSkillEntry,
  McpToolEntry,
} from './entry.interface.js';
import type { McpRequest, McpTransport } from './request.interface.js';
/** Who is calling, as the authorizer decided for this request. */
export interface McpAuthorization {
  /** Identifies the caller, uniquely across tenants. */
  readonly subject: string;
  readonly scopes: readonly string[];
  /** Whatever the authorizer attached to its decision. */
  readonly claims: Readonly<Record<string, unknown>>;
}

export interface McpAuthorizationContext<Request = McpRequest> {
  /** The adapter's own request, after the app's middleware. */
  readonly request: Request;
  /** @internal Passed to guards, which may set a header on it. */
  readonly response: unknown;
  readonly transport: McpTransport;
  readonly server: { readonly name: string; readonly version: string; readonly path: string };
  readonly tools: readonly McpToolEntry[];
  readonly resources: readonly McpResourceEntry[];
  readonly prompts: readonly McpPromptEntry[];
  readonly skills: readonly McpSkillEntry[];
  /** The tool that this request names. Untrusted: it may not exist. */
  readonly tool?: string;
  /** The URI that this request names, of a resource or within a skill. Untrusted. */
  readonly resource?: string;
  /** The prompt that this request names. Untrusted. */
  readonly prompt?: string;
}

export interface McpGrant {
  /** Identifies the caller, uniquely across tenants. */
  subject: string;
  scopes?: readonly string[];
  /** The names that the caller may see. Leave the key out to allow all. */
  tools?: readonly string[];
  resources?: readonly string[];
  prompts?: readonly string[];
  skills?: readonly string[];
  /** Anything that handlers and guards should find in `authorization.claims`. */
  claims?: object;
  /** Credentials for the route's request, in place of the caller's `Authorization` and `Cookie`. */
  headers?: Readonly<Record<string, string>>;
}

/** An authorizer's answer. `false` refuses the request with HTTP 401. */
export type McpDecision = McpGrant | false;

/** The shape of `McpAuthorizer`, for code that cannot import that class. */
export interface Authorizer {
  authorize(context: McpAuthorizationContext): McpDecision | Promise<McpDecision>;
}

/** Narrows or replaces the decision of `fromGuards()` or `fromJwt()`. */
export type McpRefine = (
  decision: McpGrant & { claims: Readonly<Record<string, unknown>> },
  context: McpAuthorizationContext,
) => McpDecision | Promise<McpDecision>;
