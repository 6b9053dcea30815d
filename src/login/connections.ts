import { randomBytes } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import type { McpConnectedAgent, McpUser } from '../interfaces/login.interface.js';
import { hashText } from '../store/keys.js';
import type { SealedRecords } from '../store/sealed-records.js';
import { LIMITS } from './limits.js';
import { Revocations } from './revocations.js';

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
  /** Absent in connections from before consent had the box for changes. Their scopes decide. */
  readonly mayWrite?: boolean | undefined;
  /** The user's and the agent's marks (see `Revocations`) when the connection was made. */
  readonly userMark?: string | undefined;
  readonly agentMark?: string | undefined;
  readonly createdAt: number;
  /** False until the client has redeemed its code. */
  readonly hasTokens: boolean;
}

/** What the consent page knows of a new connection. */
export type Consent = Omit<Connection, 'id' | 'agentMark' | 'createdAt' | 'hasTokens'>;

/** One agent, however often the user has allowed it. */
export interface AgentConnections {
  readonly agent: McpConnectedAgent;
  readonly connections: readonly Connection[];
}

/** Runs when a connection has ended. `agent` is given only if it has no other connection. */
type OnEnd = (connection: Connection, agent: McpConnectedAgent | undefined) => Promise<void>;

/** How long we remember that a connection ended, so that a refresh under way cannot bring it back. */
const ENDED_MS = 10 * 60_000;
const NOTE_USE_EVERY_MS = 60_000;

const groupFor = (id: string): string => `connections:${id.split('.')[0]}`;

function describeAgent(connections: readonly Connection[]): McpConnectedAgent {
  const { clientId, createdAt } = connections[0]!;
  return {
    id: hashText(clientId),
    clientId,
    name: connections.at(-1)!.clientName,
    scopes: [...new Set(connections.flatMap(({ scopes }) => scopes))],
    createdAt: new Date(createdAt),
  };
}

/** The connections of all users, in the store. */
export class Connections {
  readonly revocations: Revocations;
  private readonly recentlyUsed = new LRUCache<string, true>({
    max: 10_000,
    ttl: NOTE_USE_EVERY_MS,
  });

  /** `idleMs` is how long a connection lasts unused. */
  constructor(
    private readonly records: SealedRecords,
    private readonly idleMs: number,
    private readonly onEnd: OnEnd,
  ) {
    this.revocations = new Revocations(records, idleMs + LIMITS.signInMs);
  }

  /** Gives the new connection's id. It lapses unless the client redeems its code. */
  async open(consent: Consent): Promise<string> {
    const { subject } = consent.user;
    const surplus = (await this.listAll(subject)).slice(0, 1 - LIMITS.connections);
    await Promise.all(surplus.map(({ id }) => this.end(id)));

    const id = `${hashText(subject)}.${randomBytes(16).toString('base64url')}`;
    const agentMark = await this.revocations.read(subject, hashText(consent.clientId));
    const connection: Connection = {
      ...consent,
      id,
      agentMark,
      createdAt: Date.now(),
      hasTokens: false,
    };
    await this.records.set(groupFor(id), id, connection, LIMITS.signInMs);
    return id;
  }

  async find(id: string): Promise<Connection | undefined> {
    const connection = await this.records.get<Connection>(groupFor(id), id);
    if (!connection) return undefined;
    const { user, clientId, userMark, agentMark } = connection;
    const verdicts = await Promise.all([
      this.revocations.isRevokedSince(userMark, user.subject),
      this.revocations.isRevokedSince(agentMark, user.subject, hashText(clientId)),
    ]);
    return verdicts.includes(true) ? undefined : connection;
  }

  /** Makes the connection last for `ttlMs` from now, and encrypts it with the newest secret. */
  async renew(id: string, ttlMs: number): Promise<void> {
    const connection = await this.find(id);
    if (!connection) return;
    await this.records.set(groupFor(id), id, { ...connection, hasTokens: true }, ttlMs);
    // If it was ended after it was read, the line above has just brought it back.
    if (await this.records.get('ended', id)) await this.records.take(groupFor(id), id);
  }

  async end(id: string): Promise<void> {
    await this.records.set('ended', id, true, ENDED_MS);
    const ended = await this.records.take<Connection>(groupFor(id), id);
    if (!ended?.hasTokens) return;
    const others = await this.listAll(ended.user.subject);
    const isLast = !others.some(
      ({ clientId, hasTokens }) => hasTokens && clientId === ended.clientId,
    );
    await this.onEnd(ended, isLast ? describeAgent([ended]) : undefined);
  }

  /** Saves the "Last used" of the page of agents. A request neither waits for this nor fails with it. */
  noteUse(id: string): void {
    if (this.recentlyUsed.has(id)) return;
    this.recentlyUsed.set(id, true);
    this.records.set('used', id, Date.now(), this.idleMs).catch(() => {});
  }

  async readLastUse(connections: readonly Connection[]): Promise<Date | undefined> {
    const times = await Promise.all(
      connections.map(({ id }) => this.records.get<number>('used', id)),
    );
    const latest = Math.max(...times.map((time) => time ?? 0));
    return latest > 0 ? new Date(latest) : undefined;
  }

  /** The oldest comes first. */
  async listAgents(subject: string): Promise<AgentConnections[]> {
    const byClient = new Map<string, Connection[]>();
    for (const connection of await this.listAll(subject)) {
      const { clientId, hasTokens } = connection;
      if (hasTokens) byClient.set(clientId, [...(byClient.get(clientId) ?? []), connection]);
    }
    return [...byClient.values()].map((connections) => ({
      agent: describeAgent(connections),
      connections,
    }));
  }

  /** Ends one of a user's agents, or all. Tells whether there was anything to end. */
  async endAgents(subject: string, agentId: string | undefined): Promise<boolean> {
    const ending = (await this.listAll(subject)).filter(
      ({ clientId }) => agentId === undefined || hashText(clientId) === agentId,
    );
    await this.revocations.revoke(subject, agentId);
    // One by one, so that exactly one of an agent's connections is its last.
    for (const { id } of ending) await this.end(id);
    return ending.length > 0;
  }

  private async listAll(subject: string): Promise<Connection[]> {
    const all = await this.records.list<Connection>(groupFor(hashText(subject)));
    return all.sort((one, other) => one.createdAt - other.createdAt);
  }
}
