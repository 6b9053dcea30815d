import { randomUUID } from 'node:crypto';
import {
  isInitializeRequest,
  WebStandardStreamableHTTPServerTransport,
  type AuthInfo,
  type McpServer,
} from '@modelcontextprotocol/server';
import { identityOf, type Caller } from '../authorization/caller.js';
import { Refusal } from '../common/refusal.js';
import type { Server } from '../invocation/server.interface.js';
import { callerOfContext } from './auth-info.js';
import { cancelledAnswer, cancelledIdOf, REPEATED_ID, requestIdsOf } from './request-ids.js';
import { refuseBatch } from './revisions.js';
import { createSdkServer } from './sdk-server.js';
import { onDisconnect } from './web-bridge.js';

const NO_ID = new Refusal(
  400,
  'The Mcp-Session-Id header is required. Send `initialize` to get one.',
);
const NOT_FOUND = new Refusal(404, 'Session not found', { code: -32001 });

interface RequestOptions {
  readonly parsedBody: unknown;
  readonly authInfo: AuthInfo;
}

/** The SDK's transport, which also knows the requests that it has yet to answer. */
class SessionTransport extends WebStandardStreamableHTTPServerTransport {
  readonly pending = new Set<unknown>();

  override send(
    ...[message, options]: Parameters<WebStandardStreamableHTTPServerTransport['send']>
  ): Promise<void> {
    if (!('method' in message)) this.pending.delete(message.id);
    return super.send(message, options);
  }

  cancel(requestId: string | number | undefined): void {
    if (requestId === undefined || !this.pending.has(requestId)) return;
    this.onmessage?.({ jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId } });
    this.send(cancelledAnswer(requestId)).catch(() => {});
  }
}

interface Session {
  readonly identity: string;
  readonly mcp: McpServer;
  readonly transport: SessionTransport;
  readonly expiry: NodeJS.Timeout;
}

/** The MCP sessions of one server on this replica. Each belongs to the caller who opened it. */
export class Sessions {
  /** The least recently used first. */
  private readonly sessions = new Map<string, Session>();

  constructor(
    private readonly server: Server,
    private readonly options: { ttlMs: number; maxSessions: number },
  ) {}

  async serve(
    caller: Caller,
    request: Request,
    options: RequestOptions,
  ): Promise<Response | Refusal> {
    const { parsedBody: body } = options;
    const identity = identityOf(caller, this.server.settings);
    if (isInitializeRequest(body)) return this.open(identity, request, options);

    const id = request.headers.get('mcp-session-id');
    if (!id) return NO_ID;
    const session = this.sessions.get(id);
    if (session?.identity !== identity) return NOT_FOUND;
    this.sessions.delete(id);
    this.sessions.set(id, session);
    session.expiry.refresh();

    const { transport, mcp } = session;
    const ids = requestIdsOf(body);
    const refusal = ids.some((one) => transport.pending.has(one))
      ? REPEATED_ID
      : refuseBatch(body, mcp.server.getNegotiatedProtocolVersion());
    if (refusal) return refusal;

    for (const one of ids) transport.pending.add(one);
    const response = await transport.handleRequest(request, options);
    if (!response.ok) {
      for (const one of ids) transport.pending.delete(one);
      return response;
    }
    for (const message of [body].flat()) transport.cancel(cancelledIdOf(message));
    // Nothing is kept for a client to resume from, so nobody would get the answer.
    onDisconnect(caller, () => ids.forEach((one) => transport.cancel(one)));
    return response;
  }

  async close(): Promise<void> {
    await Promise.all([...this.sessions.keys()].map((id) => this.end(id)));
  }

  private async open(
    identity: string,
    request: Request,
    options: RequestOptions,
  ): Promise<Response> {
    const id = randomUUID();
    const mcp = createSdkServer(this.server, {
      era: 'legacy',
      lasting: true,
      callerOf: callerOfContext,
    });
    const transport = new SessionTransport({
      sessionIdGenerator: () => id,
      onsessionclosed: () => this.end(id),
    });
    await mcp.connect(transport);
    const response = await transport.handleRequest(request, options);
    if (response.status !== 200) {
      await mcp.close();
      return response;
    }

    const expire = (): void => void (transport.pending.size > 0 ? expiry.refresh() : this.end(id));
    const expiry = setTimeout(expire, this.options.ttlMs).unref();
    this.sessions.set(id, { identity, mcp, transport, expiry });
    const [oldest] = this.sessions.keys();
    if (this.sessions.size > this.options.maxSessions) await this.end(oldest!);
    return response;
  }

  private async end(id: string): Promise<void> {
    const session = this.sessions.get(id);
    if (!session) return;
    this.sessions.delete(id);
    clearTimeout(session.expiry);
    for (const one of session.transport.pending) session.transport.cancel(one as string | number);
    await session.mcp.close();
  }
}
