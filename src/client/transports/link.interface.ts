import type { Transport } from '@modelcontextprotocol/client';

/** A transport to a server, with what we need to detect its failures. It serves one connection. */
export interface Link {
  readonly transport: Transport;
  /** Why the connection ended, if we did not close it ourselves. */
  readonly endReason?: string;
  /** Whether `error` says that the server ran nothing because it no longer knows our session. */
  isSessionLost?(error: unknown): boolean;
  /** Whether `error` suggests that the server has been replaced since we connected. */
  isReplaced?(error: unknown): boolean;
  /** Resolves when the connection is fully closed. It never rejects. */
  close(): Promise<void>;
}
