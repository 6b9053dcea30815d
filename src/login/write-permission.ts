import { WRITE_SCOPE } from '../authorization/agent.interface.js';
import type { Catalog } from '../catalog/catalog.interface.js';
import type { LoginSettings } from '../options/login-options.js';
import type { Connection } from './connections.js';

/** Decides whether an agent may make changes, where its user has not said. */
export class WritePermission {
  /** Whether the server has a writing tool. Without one, consent has no box for changes. */
  readonly isNeeded: boolean;
  private readonly writingScopes: ReadonlySet<string>;
  private readonly allScopes: readonly string[];

  constructor({ tools }: Catalog, { scopes }: LoginSettings) {
    const writing = [...tools.values()].filter(({ info }) => !info.readOnlyHint);
    this.isNeeded = writing.length > 0;
    this.writingScopes = new Set([WRITE_SCOPE, ...writing.flatMap(({ info }) => info.scopes)]);
    this.allScopes = Object.keys(scopes);
  }

  /** True for a client that asks for every scope, or for one that a writing tool names. */
  isImpliedBy(scopes: readonly string[]): boolean {
    return (
      this.allScopes.every((name) => scopes.includes(name)) ||
      scopes.some((name) => this.writingScopes.has(name))
    );
  }

  /** `scopes` are those of one token, which a refresh may have narrowed. */
  allows(connection: Connection, scopes = connection.scopes): boolean {
    const isNarrowed =
      scopes.length < connection.scopes.length && this.isImpliedBy(connection.scopes);
    if (isNarrowed && !this.isImpliedBy(scopes)) return false;
    return connection.mayWrite ?? this.isImpliedBy(connection.scopes);
  }
}
