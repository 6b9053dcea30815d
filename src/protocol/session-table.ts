/** What the table needs to know of an MCP session: whose share it counts against. */
interface Owned {
  readonly owner: string;
}

/** The open MCP sessions by id, and which of them must end to make room. */
export class SessionTable<Session extends Owned> {
  /** The least recently used first. */
  private readonly sessions = new Map<string, Session>();
  private readonly counts = new Map<string, number>();

  constructor(private readonly maxSessions: number) {}

  get ids(): string[] {
    return [...this.sessions.keys()];
  }

  get(id: string): Session | undefined {
    return this.sessions.get(id);
  }

  /** Makes it the most recently used. */
  touch(id: string, session: Session): void {
    this.sessions.delete(id);
    this.sessions.set(id, session);
  }

  /**
   * Gives the id that must end now, if any: the owner's own oldest past `maxOwn`, and in a full
   * table the oldest of whoever has the most. So opening many ends nobody else's few.
   */
  add(id: string, session: Session, maxOwn: number): string | undefined {
    this.sessions.set(id, session);
    if (this.count(session.owner, 1) > maxOwn)
      return this.oldest((owner) => owner === session.owner);
    if (this.sessions.size <= this.maxSessions) return undefined;
    let most = 0;
    for (const count of this.counts.values()) most = Math.max(most, count);
    return this.oldest((owner) => this.counts.get(owner) === most);
  }

  take(id: string): Session | undefined {
    const session = this.sessions.get(id);
    if (session) this.count(session.owner, -1);
    this.sessions.delete(id);
    return session;
  }

  private oldest(test: (owner: string) => boolean): string | undefined {
    for (const [id, { owner }] of this.sessions) if (test(owner)) return id;
    return undefined;
  }

  private count(owner: string, change: number): number {
    const count = (this.counts.get(owner) ?? 0) + change;
    if (count > 0) this.counts.set(owner, count);
    else this.counts.delete(owner);
    return count;
  }
}
