import type { Client, RequestOptions } from '@modelcontextprotocol/client';
import { McpClientError } from '../mcp-client.error.js';
import type { McpCallOptions } from '../mcp-client.interface.js';
import { checkCallOptions } from '../options.check.js';
import type { ServerOptions } from '../options.interface.js';
import { ClientConnection } from './connection.js';
import { describeError, readErrorDetails } from './describe-error.js';
import { unlessAborted } from './waiting.js';

const DEFAULT_TIMEOUT_MS = 60_000;

export type Operation<T> = (client: Client, request: RequestOptions) => Promise<T>;

type CallRequest = RequestOptions & { signal: AbortSignal };

/** Runs calls to one server. It connects when needed, and replaces a connection that has failed. */
export class Connector {
  private readonly timeoutMs: number;
  private readonly calls = new Set<AbortController>();
  /** The current connection, and earlier ones that still have calls or are closing. */
  private readonly connections = new Set<ClientConnection>();
  private current?: ClientConnection;
  private closed = false;

  constructor(
    private readonly name: string,
    private readonly options: ServerOptions,
  ) {
    this.timeoutMs = options.timeoutMs ?? DEFAULT_TIMEOUT_MS;
  }

  async run<T>(operation: Operation<T>, options: McpCallOptions = {}): Promise<T> {
    checkCallOptions(this.name, options);
    const { signal, onProgress, timeoutMs = this.timeoutMs } = options;
    signal?.throwIfAborted();
    if (this.closed) throw this.closedError();

    const call = new AbortController();
    const cancel = (): void => call.abort(signal?.reason);
    const request = { signal: call.signal, timeout: timeoutMs, onprogress: onProgress };
    // Start before the timer, so that a connection that times out is reported as `unavailable`.
    const outcome = this.attempt(operation, request, true);
    const timer = setTimeout(() => {
      call.abort(new McpClientError(this.name, 'timeout', `timed out after ${timeoutMs} ms.`));
    }, timeoutMs);
    signal?.addEventListener('abort', cancel);
    this.calls.add(call);
    try {
      return await outcome;
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener('abort', cancel);
      this.calls.delete(call);
    }
  }

  async close(): Promise<void> {
    this.closed = true;
    for (const call of this.calls) call.abort(this.closedError());
    await Promise.all([...this.connections].map((connection) => connection.close()));
  }

  private async attempt<T>(
    operation: Operation<T>,
    request: CallRequest,
    mayRepeat: boolean,
  ): Promise<T> {
    const connection = this.acquire();
    try {
      const { sdk, client, link } = await unlessAborted(connection.established, request.signal);
      try {
        return await unlessAborted(operation(client, request), request.signal);
      } catch (error) {
        request.signal.throwIfAborted();
        const isLost =
          error instanceof sdk.SdkError && error.code === sdk.SdkErrorCode.ConnectionClosed;
        const isSessionLost = link.isSessionLost?.(error);
        const isUnusable = isLost || isSessionLost || link.isReplaced?.(error);
        if (isUnusable && this.current === connection) this.current = undefined;
        if (isLost) {
          const problem = `was disconnected: ${describeError(link.endReason ?? error)} The call may have run.`;
          throw new McpClientError(this.name, 'disconnected', problem, { cause: error });
        }
        // This is the only retry. It is safe because the server refused the request without running
        // it.
        if (isSessionLost && mayRepeat) return this.attempt(operation, request, false);
        const details = readErrorDetails(error);
        const status = details.status ? ` with HTTP ${details.status}` : '';
        const problem = `failed the call${status}: ${describeError(error)}`;
        throw new McpClientError(this.name, 'failed', problem, details);
      }
    } finally {
      connection.calls--;
      this.closeIfDone(connection);
    }
  }

  private acquire(): ClientConnection {
    const previous = this.current;
    const connection = previous?.isUsable ? previous : this.open();
    connection.calls++;
    if (previous) this.closeIfDone(previous);
    return connection;
  }

  private open(): ClientConnection {
    const connection = new ClientConnection(this.name, this.options, this.timeoutMs);
    this.connections.add(connection);
    this.current = connection;
    // Clean up even if every caller has given up, because a hanging child process must be stopped.
    connection.established.catch(() => this.discard(connection));
    return connection;
  }

  /** Closes a replaced connection only after its last call, as the others may still be answered. */
  private closeIfDone(connection: ClientConnection): void {
    if (connection !== this.current && connection.calls === 0) void this.discard(connection);
  }

  private async discard(connection: ClientConnection): Promise<void> {
    await connection.close();
    this.connections.delete(connection);
  }

  private closedError(): McpClientError {
    return new McpClientError(this.name, 'closed', 'cannot be used: its client was closed.');
  }
}
