import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Readable } from 'node:stream';
import { isDeepStrictEqual } from 'node:util';
import type { Caller, Sender } from '../authorization/caller.js';
import { Failure, INTERNAL_ERROR, INVALID_REQUEST } from '../common/failure.js';
import { logError } from '../common/log-error.js';
import { isRecord } from '../common/objects.js';
import { Outbox } from '../common/outbox.js';
import { refusalReply, type Reply } from '../common/reply.js';
import { findDispatch } from '../dispatch/dispatch.js';
import type { McpRequest } from '../interfaces/request.interface.js';
import { countRefusal } from '../invocation/access.js';
import { admit } from '../invocation/admit.js';
import type { Server } from '../invocation/server.interface.js';
import type {
  ReceivedBody,
  Exchange,
  JsonBody,
  MountableEndpoint,
} from '../platforms/endpoint.interface.js';
import type { HttpProtocol } from '../protocol/http-protocol.js';
import { isListen, listNamedEntries } from '../protocol/named-by.js';
import { parseOutline } from '../protocol/outline.js';
import { Quota } from '../quota/quota.js';
import {
  chargeHeavyRequest,
  chargeLightRequest,
  chargeStream,
  chargeUnsent,
  checkUnreadAnswers,
  isHeavy,
} from './charge-request.js';
import { Exchanges, disableIdleTimeout } from './exchanges.js';
import { checkOrigin } from './origin-check.js';
import { DROPPED, NOT_JSON, readHttpBody } from './read-http-body.js';
import { endWhenUnauthorized } from './reauthorize-stream.js';

/** Marks the in-process request that takes a stdio message through the app's middleware. */
export const STDIO_GATE = Symbol.for('nestjs-mcp-controllers:stdio');
export type StdioGate = (sender: Pick<Sender, 'request' | 'response'>) => Promise<void>;

export const CLOSING = Failure.refusal(503, 'The server is shutting down.', {
  headers: { connection: 'close' },
});

const OUTLINE_MISMATCH = Failure.refusal(400, 'What this request names is not well-formed.', {
  code: INVALID_REQUEST,
});

/** Whether a message is the client's answer to our question. A running call is waiting for it. */
const isAnswer = (body: unknown): boolean => isRecord(body) && 'result' in body;

/** One server's HTTP endpoint. It checks and authorizes each request, then passes it to the SDK. */
export class Endpoint implements MountableEndpoint {
  readonly path: string;
  readonly isAheadOfApp: boolean;
  /** Ends the stdio connection, if there is one. A shutdown waits for it. */
  closeStdio: (() => Promise<void>) | undefined;
  private readonly streams: Quota;
  private readonly exchanges = new Exchanges();
  private protocol: Promise<HttpProtocol> | undefined;
  private isClosing = false;

  constructor(readonly server: Server) {
    this.path = server.settings.path;
    const { maxStreams, maxStreamsPerSubject } = server.settings.limits;
    this.streams = new Quota({ total: maxStreams, share: maxStreamsPerSubject });
    this.isAheadOfApp = !server.settings.appMiddleware;
  }

  open(raw: IncomingMessage, rawResponse: ServerResponse): Exchange {
    return this.exchanges.open(raw, rawResponse);
  }

  async read(exchange: Exchange, stream: Readable): Promise<ReceivedBody> {
    const { limits } = this.server.settings;
    return (exchange.body = await readHttpBody(exchange, stream, limits));
  }

  async answer(exchange: Exchange, request: McpRequest, response: unknown): Promise<Reply> {
    // Fastify also reads the empty body of a DELETE that has a Content-Type.
    const received = request.method === 'POST' ? (exchange.body ?? NOT_JSON) : undefined;
    let body: unknown;
    try {
      // Middleware that rewrites URLs could bring a tool's own request here.
      if (findDispatch(exchange.raw)) return refusalReply(Failure.refusal(404, 'Not found'));
      const gate = (exchange.raw.socket as { [STDIO_GATE]?: StdioGate })[STDIO_GATE];
      if (gate) return await gate({ request, response }).then(() => ({ status: 204, headers: {} }));

      const { headers, cancellation } = exchange;
      const forbidden = checkOrigin(headers, this.server.settings);
      if (forbidden) return refusalReply((await countRefusal(this.server, request)) ?? forbidden);

      const json = received instanceof Failure ? undefined : received;
      if (json?.bytes.length === 0) return refusalReply(DROPPED);
      const read = json ? (isHeavy(json) ? parseOutline(json.bytes) : json.parse()) : received;
      if (!(read instanceof Failure)) body = read;
      if (this.isClosing && !isAnswer(body)) return refusalReply(CLOSING, body);

      const peer = exchange.raw.socket;
      const sender = { request, response, transport: 'http' as const, headers, peer, cancellation };
      const caller = await admit(this.server, sender, listNamedEntries(this.server, body));
      exchange.unadmitted?.release();
      if (caller instanceof Failure) return refusalReply(caller, body);
      if (read instanceof Failure) return refusalReply(read);

      // Keep the caller's memory charges until both this function and the response have ended.
      const release = caller.holdings.retain();
      if (!exchange.hasEnded) exchange.onEnd = caller.holdings.retain();
      try {
        return await this.serve(exchange, caller, json, body);
      } finally {
        release();
      }
    } catch (error) {
      logError(`The MCP server "${this.server.settings.id}" failed`, error);
      return refusalReply(
        Failure.refusal(500, 'Internal server error', { code: INTERNAL_ERROR }),
        body,
      );
    }
  }

  /**
   * Charges an authorized request to its caller, and answers it. `read` is the parsed body, or only
   * its outline (see `parseOutline`) if the request is heavy.
   */
  private async serve(
    exchange: Exchange,
    caller: Caller,
    json: JsonBody | undefined,
    read: unknown,
  ): Promise<Reply> {
    const isOutline = json !== undefined && isHeavy(json);
    if (isOutline && json.bytes.length === 0) return refusalReply(DROPPED, read);
    let refusal = isAnswer(read) ? undefined : checkUnreadAnswers(caller);
    if (isListen(read)) refusal ??= chargeStream(this.streams, caller, json!);
    else if (isOutline)
      refusal ??= await chargeHeavyRequest(caller, json, this.server.settings.limits);
    else if (!isAnswer(read)) refusal ??= chargeLightRequest(caller, json?.weight);
    if (refusal) return refusalReply(refusal, read);
    exchange.isEndless ||= isListen(read);

    const protocol = await this.loadProtocol();
    const body = isOutline ? json.parse() : read;
    // The authorizer saw only the outline, so the full body must name the same entries.
    if (isOutline && !isDeepStrictEqual(listNamedEntries(this.server, body).flat(), caller.named))
      return refusalReply(OUTLINE_MISMATCH, read);
    const reply = await protocol.serve(caller, body);
    chargeUnsent(caller, reply, exchange.rawResponse);
    if (reply.body instanceof Outbox) {
      disableIdleTimeout(exchange);
      if (exchange.isEndless) endWhenUnauthorized(this.server, caller, reply.body);
    }
    return reply;
  }

  loadProtocol(): Promise<HttpProtocol> {
    return (this.protocol ??= import('../protocol/http-protocol.js').then(
      ({ HttpProtocol }) => new HttpProtocol(this.server),
    ));
  }

  /** Lets calls and tasks finish until the deadline, then ends whatever is left. */
  async close(): Promise<void> {
    this.isClosing = true;
    const { shutdownMs } = this.server.settings.limits;
    const deadline = performance.now() + shutdownMs;
    await Promise.all([
      this.exchanges.close(shutdownMs, async () => (await this.protocol)?.close()),
      this.closeStdio?.(),
    ]);
    // After the calls, since any of them may still start work that a feature has to wait for.
    const graceMs = Math.max(deadline - performance.now(), 0);
    await Promise.all(this.server.features.map(async (feature) => feature.close?.(graceMs)));
    await this.server.changes.stop();
  }
}
