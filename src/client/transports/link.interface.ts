import type { Transport } from '@modelcontextprotocol/client';

/** One way to a server, good for one connection. */
export interface Link {
  readonly transport: Transport;
  /** Why the connection ended, when it did so unasked. */
  readonly ending?: string;
  /** Whether `error` says that the server ran nothing because it no longer knows our session. */
  isForgotten?(error: unknown): boolean;
  /** Whether `error` suggests that another server has taken the place of the one that we met. */
  isReplaced?(error: unknown): boolean;
  /** Resolves when nothing is left of the connection. It never rejects. */
  close(): Promise<void>;
}
