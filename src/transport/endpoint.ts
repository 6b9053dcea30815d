import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Readable } from 'node:stream';
import type { Sender } from '../authorization/caller.js';
import { Failure, INTERNAL_ERROR } from '../common/failure.js';
import { logError } from '../common/log-error.js';
import { isRecord } from '../common/objects.js';
import { Outbox } from '../common/outbox.js';
import { refusalReply, type Reply } from '../common/reply.js';
import { dispatchOf } from '../dispatch/dispatch.js';
import type { McpRequest } from '../interfaces/request.interface.js';
import { countRefusal } from '../invocation/access.js';
import { admit } from '../invocation/admit.js';
import type { Server } from '../invocation/server.interface.js';
import type { Envelope, Exchange, MountableEndpoint } from '../platforms/endpoint.interface.js';
import type { HttpProtocol } from '../protocol/http-protocol.js';
import { isListen, namedBy } from '../protocol/named-by.js';
import { outlineOf } from '../protocol/outline.js';
import { Exchanges, liftIdleTimeout } from './exchanges.js';
import { LargeRequests } from './large-requests.js';
import { takeStream } from './listen-limits.js';
import { checkOrigin } from './origin-check.js';
import { NOT_JSON, readEnvelope } from './read-envelope.js';

/** Marks the in-process request that takes a stdio message through the app's middleware. */
export const STDIO_GATE = Symbol.for('nestjs-mcp-controllers:stdio');
export type StdioGate = (sender: Pick<Sender, 'request' | 'response'>) => Promise<void>;

export const CLOSING = Failure.refusal(503, 'The server is shutting down.', {
  headers: { connection: 'close' },
});

/** A larger body is parsed only once its sender is admitted. */
const SMALL_BYTES = 16 * 1024;

/** Admits one server's HTTP requests, and hands them to the protocol. */
export class Endpoint implements MountableEndpoint {
  readonly path: string;
  readonly isAheadOfApp: boolean;
  /** Ends the stdio connection, if there is one. A shutdown waits for it. */
  closeStdio: (() => Promise<void>) | undefined;
  private readonly large: LargeRequests;
  private readonly exchanges = new Exchanges();
  private protocol: Promise<HttpProtocol> | undefined;
  private isClosing = false;

  constructor(readonly server: Server) {
    this.path = server.settings.path;
    this.large = new LargeRequests(server);
    this.isAheadOfApp = !server.settings.appMiddleware;
  }

  open(raw: IncomingMessage, rawResponse: ServerResponse): Exchange {
    return this.exchanges.open(raw, rawResponse);
  }

  async read(exchange: Exchange, stream: Readable): Promise<Envelope> {
    const { limits } = this.server.settings;
    return (exchange.envelope = await readEnvelope(stream, exchange.headers, limits));
  }

  async answer(exchange: Exchange, request: McpRequest, response: unknown): Promise<Reply> {
    // Fastify also reads the empty body of a DELETE that has a Content-Type.
    const envelope = request.method === 'POST' ? (exchange.envelope ?? NOT_JSON) : undefined;
    let body: unknown;
    try {
      // Middleware that rewrites URLs could bring a tool's own request here.
      if (dispatchOf(exchange.raw)) return refusalReply(Failure.refusal(404, 'Not found'));
      const gate = (exchange.raw.socket as { [STDIO_GATE]?: StdioGate })[STDIO_GATE];
      if (gate) return await gate({ request, response }).then(() => ({ status: 204, headers: {} }));

      const { headers, cancellation } = exchange;
      const forbidden = checkOrigin(headers, this.server.settings);
      if (forbidden) return refusalReply((await countRefusal(this.server, request)) ?? forbidden);

      const json = envelope instanceof Failure ? undefined : envelope;
      const isLarge = json !== undefined && json.bytes.length > SMALL_BYTES;
      const read = isLarge ? outlineOf(json.bytes) : json ? json.parse() : envelope;
      if (!(read instanceof Failure)) body = read;
      // A call in flight may be waiting for the client's answer to a question.
      if (this.isClosing && !(isRecord(body) && 'result' in body))
        return refusalReply(CLOSING, body);

      const peer = exchange.raw.socket;
      const sender = {
        request,
        response,
        transport: 'http' as const,
        headers,
        peer,
        cancellation,
        weight: json?.weight,
      };
      const caller = await admit(this.server, sender, namedBy(this.server, body));
      if (caller instanceof Failure) return refusalReply(caller, body);
      if (read instanceof Failure) return refusalReply(read);

      if (isListen(body)) {
        const { limits } = this.server.settings;
        const refusal = takeStream(exchange, json!, caller, this.exchanges.items, limits);
        if (refusal) return refusalReply(refusal, body);
      }
      const protocol = await this.loadProtocol();
      const reply = await (isLarge
        ? this.large.serve(protocol, caller, json, body)
        : protocol.serve(caller, body));
      if (reply.body instanceof Outbox) liftIdleTimeout(exchange);
      return reply;
    } catch (error) {
      logError(`The MCP server "${this.server.settings.id}" failed`, error);
      return refusalReply(
        Failure.refusal(500, 'Internal server error', { code: INTERNAL_ERROR }),
        body,
      );
    }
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
