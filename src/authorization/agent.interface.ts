import { hashText } from '../store/keys.js';

/** The key under which `McpLogin` attaches the `Agent` to an authorizer's decision. */
export const AGENT = Symbol.for('nestjs-mcp-controllers:agent');

/** The scope that a 403 asks for when a write is refused and none of the app's scopes applies. */
export const WRITE_SCOPE = 'mcp:write';

/** The state of an approval that the user gives on a web page. An answer is returned only once. */
export type LinkApproval =
  | { readonly state: 'pending'; readonly url: string }
  | { readonly state: 'approved' | 'declined'; readonly nonce: string; readonly issuedAt: number };

/** A caller who has signed in through `McpLogin`, as the rest of the server sees them. */
export interface Agent {
  /** Identifies one consent of the user. It must not leave the server. */
  readonly id: string;
  /** Whether the user has allowed it to make changes. */
  readonly mayWrite: boolean;
  isConnected(): Promise<boolean>;
  /**
   * Called when a route answers 401. Drops the cached credentials, and returns a note for the
   * agent.
   */
  reportUnauthorized(): string;
  /** `callHash` identifies the tool and its arguments. `question` runs only for a new approval. */
  askByLink(callHash: string, question: () => Promise<string>): Promise<LinkApproval>;
}

/** The message that tells every replica that an agent has been disconnected. */
export const disconnectionMessage = (agentId: string): string =>
  JSON.stringify({ version: 1, agent: hashText(agentId) });
