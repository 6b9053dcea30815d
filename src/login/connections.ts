import { randomBytes } from 'node:crypto';
import type { McpConnectedAgent, McpUser } from '../interfaces/login.interface.js';
import { hashText } from '../store/keys.js';
import type { SealedRecords } from '../store/sealed-records.js';
import { LIMITS } from './limits.js';

/** One consent: what a user has allowed a client. A token counts only while its connection lasts. */
export interface Connection {
  /** It starts with a hash of the subject, which names the group of records that holds it. */
  readonly id: string;
  readonly user: McpUser;
  readonly clientId: string;
  readonly clientName: string;
  /** The endpoint's URL, as the client spelled it. */
  readonly resources: readonly string[];
  readonly scopes: readonly string[];
  readonly createdAt: number;
  /** False until the client has redeemed its code. */
  readonly hasTokens: boolean;
}

// Far longer than a request that is renewing the connection can take.
const ENDED_MS = 10 * 60_000;

const groupOf = (id: string): string => `connections:${id.split('.')[0]}`;

export class Connections {
  constructor(private readonly records: SealedRecords) {}

  /** Gives the new connection's id. It lapses unless the client redeems its code. */
  async open(consent: Omit<Connection, 'id' | 'createdAt' | 'hasTokens'>): Promise<string> {
    const { subject } = consent.user;
    const surplus = (await this.allOf(subject)).slice(0, 1 - LIMITS.connections);
    await Promise.all(surplus.map(({ id }) => this.end(id)));

    const id = `${hashText(subject)}.${randomBytes(16).toString('base64url')}`;
    const connection: Connection = { ...consent, id, createdAt: Date.now(), hasTokens: false };
    await this.records.set(groupOf(id), id, connection, LIMITS.signInMs);
    return id;
  }

  find(id: string): Promise<Connection | undefined> {
    return this.records.get(groupOf(id), id);
  }

  /** Makes it last for `ttlMs` more, under the newest secret. */
  async renew(id: string, ttlMs: number): Promise<void> {
    const connection = await this.find(id);
    if (!connection) return;
    await this.records.set(groupOf(id), id, { ...connection, hasTokens: true }, ttlMs);
    // If it was ended after it was read, the line above has just brought it back.
    if (await this.records.get('ended', id)) await this.records.take(groupOf(id), id);
  }

  async end(id: string): Promise<void> {
    await this.records.set('ended', id, true, ENDED_MS);
    await this.records.take(groupOf(id), id);
  }

  /** One item for each client, however often the user has allowed it. The oldest comes first. */
  async agentsOf(subject: string): Promise<McpConnectedAgent[]> {
    const agents = new Map<string, McpConnectedAgent>();
    const connected = (await this.allOf(subject)).filter(({ hasTokens }) => hasTokens);
    for (const { clientId, clientName, scopes, createdAt } of connected) {
      const earlier = agents.get(clientId);
      agents.set(clientId, {
        id: hashText(clientId),
        clientId,
        name: clientName,
        scopes: [...new Set([...(earlier?.scopes ?? []), ...scopes])],
        createdAt: earlier?.createdAt ?? new Date(createdAt),
      });
    }
    return [...agents.values()];
  }

  /** Whether there was anything to end. */
  async endAgents(subject: string, agentId: string | undefined): Promise<boolean> {
    const ending = (await this.allOf(subject)).filter(
      ({ clientId }) => agentId === undefined || hashText(clientId) === agentId,
    );
    await Promise.all(ending.map(({ id }) => this.end(id)));
    return ending.length > 0;
  }

  private async allOf(subject: string): Promise<Connection[]> {
    const all = await this.records.list<Connection>(groupOf(hashText(subject)));
    return all.sort((one, other) => one.createdAt - other.createdAt);
  }
}
