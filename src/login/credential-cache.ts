import { LRUCache } from 'lru-cache';
import type { McpCredentials } from '../interfaces/login.interface.js';
import { askForCredentials } from './app-answers.js';
import type { Connection } from './connections.js';
import type { McpLogin } from './login.js';

const MAX_AGENTS = 10_000;

/** What `credentials()` gave for each connection, for as long as its `ttlMs` allows. */
export class CredentialCache {
  private readonly kept = new LRUCache<string, { credentials: McpCredentials; until: number }>({
    max: MAX_AGENTS,
  });

  async get(login: McpLogin, connection: Connection): Promise<McpCredentials | undefined> {
    const kept = this.kept.get(connection.id);
    return kept && kept.until > Date.now() ? kept.credentials : this.askAgain(login, connection);
  }

  async askAgain(login: McpLogin, { id, user }: Connection): Promise<McpCredentials | undefined> {
    this.drop(id);
    const askedAt = Date.now();
    const credentials = await askForCredentials(login, user);
    if (credentials?.ttlMs) this.kept.set(id, { credentials, until: askedAt + credentials.ttlMs });
    return credentials;
  }

  drop(connectionId: string): void {
    this.kept.delete(connectionId);
  }
}
