import { randomUUID } from 'node:crypto';
import {
  isInitializeRequest,
  WebStandardStreamableHTTPServerTransport,
  type AuthInfo,
  type InitializeRequest,
  type McpServer,
} from '@modelcontextprotocol/server';
import { getIdentityKey, getOwnerKey, type Caller } from '../authorization/caller.js';
import { ANONYMOUS } from '../authorization/grant.js';
import { Failure } from '../common/failure.js';
import type { Server } from '../invocation/server.interface.js';
import type { Settings } from '../options/settings.js';
import { Quota, type Charge } from '../quota/quota.js';
import { readContextCaller } from './auth-info.js';
import { cancelledAnswer, readCancelledId, REPEATED_ID, listRequestIds } from './request-ids.js';
import { refuseBatch } from './revisions.js';
import { createSdkServer } from './sdk-server.js';
import { onDisconnect } from './web-bridge.js';

const NO_ID = Failure.refusal(
  400,
  'The Mcp-Session-Id header is required. Send `initialize` to get one.',
);
const NOT_FOUND = Failure.refusal(404, 'Session not found', { code: -32001 });

interface RequestOptions {
  readonly parsedBody: unknown;
  readonly authInfo: AuthInfo;
}

/** The SDK's transport, extended to track unanswered requests so that it can cancel them. */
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
  readonly charge: Charge;
  readonly mcp: McpServer;
  readonly transport: SessionTransport;
  readonly expiry: NodeJS.Timeout;
}

/** The MCP sessions of one server on this replica. Each belongs to the caller who opened it. */
export class Sessions {
  private readonly sessions = new Map<string, Session>();
  /**
   * At a caller's limit their own oldest session ends, so opening many does not end other callers'.
   */
  private readonly quota: Quota;

  constructor(
    private readonly server: Server,
    private readonly options: NonNullable<Settings['sessions']>,
  ) {
    const { maxSessions: total, maxPerSubject: share } = options;
    this.quota = new Quota({ total, share, replacesOwn: true });
  }

  async serve(
    caller: Caller,
    request: Request,
    options: RequestOptions,
  ): Promise<Response | Failure> {
    const { parsedBody: body } = options;
    const identity = getIdentityKey(caller, this.server.settings);
    if (isInitializeRequest(body)) {
      // Open it in the boot context, or its timer would keep this request's AsyncLocalStorage
      // stores.
      const open = () => this.open(identity, caller, request, options);
      return trimInitialize(body) ?? this.server.dispatcher.inBootContext(open);
    }

    const id = request.headers.get('mcp-session-id');
    if (!id) return NO_ID;
    const session = this.sessions.get(id);
    if (session?.identity !== identity) return NOT_FOUND;
    session.charge.touch();
    session.expiry.refresh();

    const { transport, mcp } = session;
    const ids = listRequestIds(body);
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
    for (const message of [body].flat()) transport.cancel(readCancelledId(message));
    // Streams cannot be resumed, so after a disconnect nobody could receive the answer.
    onDisconnect(caller, () => ids.forEach((one) => transport.cancel(one)));
    return response;
  }

  async close(): Promise<void> {
    await Promise.all([...this.sessions.keys()].map((id) => this.end(id)));
  }

  private async open(
    identity: string,
    caller: Caller,
    request: Request,
    options: RequestOptions,
  ): Promise<Response> {
    const id = randomUUID();
    const mcp = createSdkServer(this.server, {
      era: 'legacy',
      lasting: true,
      getCaller: readContextCaller,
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
    // Anonymous callers at one address may be many people, so only the total applies to them.
    const isAnonymous = caller.grant.authorization.subject === ANONYMOUS;
    const account = { id: getOwnerKey(caller), hasNoShare: isAnonymous };
    const charge = this.quota.open(account, () => void this.end(id));
    this.sessions.set(id, { identity, charge, mcp, transport, expiry });
    charge.force(1);
    return response;
  }

  private async end(id: string): Promise<void> {
    const session = this.sessions.get(id);
    if (!session) return;
    this.sessions.delete(id);
    session.charge.release();
    clearTimeout(session.expiry);
    for (const one of session.transport.pending) session.transport.cancel(one as string | number);
    await session.mcp.close();
  }
}

const MAX_CHARACTERS = 8192;
const MAX_OBJECTS = 100;
const TOO_LARGE = Failure.refusal(
  413,
  `An MCP session keeps at most ${MAX_CHARACTERS} characters and ${MAX_OBJECTS} objects of a client's name, version and capabilities.`,
);

/**
 * Drops unused parts of `initialize` and limits the rest, as the SDK keeps it for the whole
 * session.
 */
export function trimInitialize({ params }: InitializeRequest): Failure | undefined {
  const { name, version } = params.clientInfo;
  params.clientInfo = { name, version };
  delete params.capabilities.experimental;
  const kept = JSON.stringify([params.clientInfo, params.capabilities]);
  const isTooLarge = kept.length > MAX_CHARACTERS || kept.split(/[[{]/).length > MAX_OBJECTS;
  return isTooLarge ? TOO_LARGE : undefined;
}
