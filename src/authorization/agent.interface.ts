import { hashText } from '../store/keys.js';

/** The key under which the login adds the agent to a decision, after the app's own `authorize`. */
export const AGENT = Symbol.for('nestjs-mcp-controllers:agent');

/** In a 403's challenge, it asks for leave to write where no scope of the app's would. */
export const WRITE_SCOPE = 'mcp:write';

/** Where an approval by link stands. One that the user has answered is given only once. */
export type LinkApproval =
  | { readonly state: 'pending'; readonly url: string }
  | { readonly state: 'approved' | 'declined'; readonly nonce: string; readonly issuedAt: number };

/** A caller who has signed in through `McpLogin`, as the rest of the server sees them. */
export interface Agent {
  /** Names one consent of the user's. It is a secret of the server's. */
  readonly id: string;
  /** Whether the user has allowed it to make changes. */
  readonly mayWrite: boolean;
  isConnected(): Promise<boolean>;
  /** For a route's 401. Drops the credentials that were kept, and gives words for the agent. */
  reportUnauthorized(): string;
  /** `callHash` stands for the tool and its arguments. `question` runs only for a new approval. */
  askByLink(callHash: string, question: () => Promise<string>): Promise<LinkApproval>;
}

/** What the store's channel tells every replica when an agent has been disconnected. */
export const disconnectionMessage = (agentId: string): string =>
  JSON.stringify({ version: 1, agent: hashText(agentId) });
