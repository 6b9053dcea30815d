import {
  classifyInboundRequest,
  createMcpHandler,
  type McpHttpHandler,
} from '@modelcontextprotocol/server';
import type { Caller } from '../authorization/caller.js';
import { Failure } from '../common/failure.js';
import { isRecord } from '../common/objects.js';
import { Outbox } from '../common/outbox.js';
import { refusalReply, type Reply } from '../common/reply.js';
import type { Server } from '../invocation/server.interface.js';
import { chooseDialect } from '../schema/host-dialects.js';
import { inCallersTrace, isTelemetryOn } from '../telemetry/tracing.js';
import { toAuthInfo, readCaller, readContextCaller } from './auth-info.js';
import { DirectPath } from './direct-path.js';
import { dropRefusedUris } from './guard-subscriptions.js';
import { isListen } from './named-by.js';
import { withoutCancellations } from './request-ids.js';
import { MODERN_REVISION, refuseBatch } from './revisions.js';
import { createSdkServer } from './sdk-server.js';
import { Sessions } from './sessions.js';
import { normaliseMessage } from './normalise-message.js';
import { toReply, toWebRequest } from './web-bridge.js';

/** Answers authorized HTTP requests. This file, and with it the SDK, loads on the first one. */
export class HttpProtocol {
  /** The differential test unsets this, to get the SDK's answer to the same request. */
  direct: DirectPath | undefined;
  private readonly stateless: McpHttpHandler;
  private readonly sessions: Sessions | undefined;

  constructor(private readonly server: Server) {
    this.direct = new DirectPath(server);
    this.sessions = server.settings.sessions && new Sessions(server, server.settings.sessions);
    this.stateless = createMcpHandler(
      ({ era, authInfo }) => {
        const { grant } = readCaller(authInfo);
        const tool = grant.find(server.catalog.tools, authInfo?.extra?.name);
        return createSdkServer(server, { era, lasting: false, getCaller: readContextCaller, tool });
      },
      // The endpoint limits streams itself, with an error that names the option.
      { bus: server.changes, maxSubscriptions: Infinity },
    );
  }

  serve(caller: Caller, body: unknown): Promise<Reply> | Reply {
    for (const message of Array.isArray(body) ? body : [body]) {
      const refusal = normaliseMessage(message, this.server);
      if (refusal) return refusalReply(refusal, body);
    }
    // The SDK records the spans, so a traced request goes through it.
    if (isTelemetryOn()) return inCallersTrace(caller.headers, () => this.serveBySdk(caller, body));
    // Some clients need schemas in their own dialect, which the direct path does not have.
    if (
      isRecord(body) &&
      body.method === 'tools/list' &&
      chooseDialect(caller.headers['user-agent'])
    )
      return this.serveBySdk(caller, body);
    return this.direct?.serve(caller, body) ?? this.serveBySdk(caller, body);
  }

  /** Ends open streams and MCP sessions. */
  async close(): Promise<void> {
    await Promise.all([this.stateless.close(), this.sessions?.close()]);
  }

  private async serveBySdk(admitted: Caller, body: unknown): Promise<Reply> {
    const caller = Object.assign({}, admitted, { outbox: new Outbox() });
    const { method } = caller.request;
    const revision = caller.headers['mcp-protocol-version'] as string | undefined;
    const hasSessions = this.sessions !== undefined && (revision ?? '') < MODERN_REVISION;
    if (method !== 'POST' && !(hasSessions && (method === 'GET' || method === 'DELETE'))) {
      const headers = { allow: hasSessions ? 'GET, POST, DELETE' : 'POST' };
      return refusalReply(Failure.refusal(405, 'Method not allowed.', { headers }));
    }
    const refusal = isListen(body)
      ? await dropRefusedUris(this.server, caller, body)
      : refuseBatch(body, revision);
    if (refusal) return refusalReply(refusal, body);

    const request = toWebRequest(caller, this.server.settings.path);
    const authInfo = toAuthInfo(caller, body);
    const isLegacy =
      classifyInboundRequest({ httpMethod: method, protocolVersionHeader: revision, body }).kind ===
      'legacy';
    const response = await (isLegacy && this.sessions
      ? this.sessions.serve(caller, request, { parsedBody: body, authInfo })
      : this.stateless.fetch(request, { parsedBody: withoutCancellations(body), authInfo }));
    if (response instanceof Failure) return refusalReply(response, body);
    return toReply(
      response,
      caller,
      isLegacy && method === 'POST' ? { isBatch: Array.isArray(body) } : undefined,
    );
  }
}
