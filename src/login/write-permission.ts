import { WRITE_SCOPE } from '../authorization/agent.interface.js';
import type { Catalog } from '../catalog/catalog.interface.js';
import type { LoginSettings } from '../options/login-options.js';
import type { Connection } from './connections.js';

/** The rules for the consent page's box "Make changes in your account". */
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

  /** Whether the box starts ticked: the client asks for every scope, or for a writing tool's. */
  isImpliedBy(scopes: readonly string[]): boolean {
    return (
      this.allScopes.every((name) => scopes.includes(name)) ||
      scopes.some((name) => this.writingScopes.has(name))
    );
  }

  /**
   * Whether a token with these scopes may use writing tools. A client that refreshes with only its
   * reading scopes gets a token that cannot write, even if the box was ticked.
   */
  allows(connection: Connection, scopes = connection.scopes): boolean {
    const isNarrowed =
      scopes.length < connection.scopes.length && this.isImpliedBy(connection.scopes);
    if (isNarrowed && !this.isImpliedBy(scopes)) return false;
    return connection.mayWrite ?? this.isImpliedBy(connection.scopes);
  }
}
