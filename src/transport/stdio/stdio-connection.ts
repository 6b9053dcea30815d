import type { IncomingHttpHeaders } from 'node:http';
import type { Readable } from 'node:stream';
import {
  parseJSONRPCMessage,
  type JSONRPCMessage,
  type JSONRPCRequest,
  type Transport,
} from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import type { Caller } from '../../authorization/caller.js';
import { abortError, Cancellation } from '../../common/cancellation.js';
import { INVALID_REQUEST, Refusal } from '../../common/refusal.js';
import type { Server } from '../../invocation/server.interface.js';
import type { Envelope } from '../../platforms/endpoint.interface.js';
import { cancelledAnswer, cancelledIdOf, REPEATED_ID } from '../../protocol/request-ids.js';
import { refuseBatch } from '../../protocol/revisions.js';
import { createSdkServer } from '../../protocol/sdk-server.js';
import { tidyMessage } from '../../protocol/tidy-message.js';
import { Activity, isCall } from '../activity.js';
import { readLines } from './read-lines.js';
import { admitOverStdio } from './stdio-gate.js';

const NOT_JSON_RPC = new Refusal(400, 'This is not a JSON-RPC message.', { code: INVALID_REQUEST });

interface Pending {
  readonly request: JSONRPCRequest;
  readonly cancellation: Cancellation;
  readonly isEndless: boolean;
  /** Writes the answer, or keeps it for the rest of its batch. */
  readonly answer: (message: object) => void;
  caller?: Caller;
}

const isRequest = (message: JSONRPCMessage): message is JSONRPCRequest =>
  'method' in message && 'id' in message;

/** The transport of the SDK's stdio server. It hands a request on only once it is admitted. */
export class StdioConnection implements Transport {
  onmessage?: (message: JSONRPCMessage) => void;
  /** Resolves when the input has ended, and its requests are answered or out of time. */
  readonly closed: Promise<void>;
  private readonly byId = new Map<unknown, Pending>();
  private readonly pending = new Activity<Pending>();
  /** The first request settles the protocol revision, so no later one may overtake it. */
  private opening: Promise<void> | undefined;
  private revision: string | undefined;

  constructor(
    private readonly server: Server,
    private readonly options: {
      input: Readable;
      write: (text: string) => unknown;
      headers: IncomingHttpHeaders;
      limit: number;
    },
  ) {
    const callerOf = ({ mcpReq }: { mcpReq: { id: unknown } }): Caller =>
      this.byId.get(mcpReq.id)!.caller!;
    const sdk = serveStdio(({ era }) => createSdkServer(server, { era, lasting: true, callerOf }), {
      transport: this,
    });
    this.closed = readLines(options.input, server.settings.limits, (envelope) =>
      this.receive(envelope),
    ).then(async () => {
      await this.pending.drain(server.settings.limits.shutdownMs);
      await sdk.close();
    });
  }

  async start(): Promise<void> {}

  async close(): Promise<void> {}

  setProtocolVersion(revision: string): void {
    this.revision = revision;
  }

  async send(message: JSONRPCMessage): Promise<void> {
    if ('method' in message) this.write(message);
    else this.settle(message.id, message);
  }

  private write(message: object): void {
    this.options.write(`${JSON.stringify(message)}\n`);
  }

  /** Each request gets one answer: the first. */
  private settle(id: unknown, answer: object | undefined): void {
    const pending = this.byId.get(id);
    if (!pending) return;
    this.byId.delete(id);
    if (answer) pending.answer(answer);
    this.pending.delete(pending);
  }

  private receive(envelope: Envelope): void {
    if (envelope instanceof Refusal) return this.write(envelope.answer());
    const { value } = envelope;
    const messages = parseAll(value);
    const refusal = messages ? refuseBatch(value, this.revision) : NOT_JSON_RPC;
    if (refusal) return this.write(refusal.answer(value));

    const requests = messages!.filter(isRequest);
    const answer = this.collector(Array.isArray(value) ? requests.length : undefined);
    const accepted = requests.flatMap((request) => this.accept(request, answer) ?? []);
    if (accepted.length > 0) {
      const admitted = this.admit(envelope, accepted, this.opening);
      this.opening ??= admitted;
    }
    for (const message of messages!.filter((one) => !isRequest(one))) this.pass(message);
  }

  private collector(batchSize: number | undefined): Pending['answer'] {
    if (batchSize === undefined) return (message) => this.write(message);
    const answers: object[] = [];
    return (message) => answers.push(message) === batchSize && this.write(answers);
  }

  private accept(request: JSONRPCRequest, answer: Pending['answer']): Pending | undefined {
    const { limit } = this.options;
    const isBusy = this.pending.items.filter(isCall).length >= limit;
    if (isBusy || this.byId.has(request.id)) {
      const busy = new Refusal(
        503,
        `Too many requests at once for maxConcurrentRequests (${limit}). Try again when one has ended.`,
      );
      answer((isBusy ? busy : REPEATED_ID).answer(request));
      return undefined;
    }
    const isEndless = request.method === 'subscriptions/listen';
    const pending = { request, answer, isEndless, cancellation: new Cancellation() };
    this.byId.set(request.id, pending);
    this.pending.add(pending);
    return pending;
  }

  private async admit(
    envelope: Exclude<Envelope, Refusal>,
    accepted: Pending[],
    after: Promise<void> | undefined,
  ): Promise<void> {
    const caller = await admitOverStdio(
      this.server,
      this.options.headers,
      envelope,
      accepted[0]!.cancellation,
    );
    await after;
    for (const pending of accepted) {
      const { request, cancellation } = pending;
      if (this.byId.get(request.id) !== pending) continue;
      if (caller instanceof Refusal) {
        this.settle(request.id, caller.answer(request));
      } else {
        pending.caller = { ...caller, cancellation };
        tidyMessage(request, this.server.catalog, caller.grant);
        this.onmessage?.(request);
      }
    }
  }

  /** Notifications, and the client's answers to our questions, are never refused. */
  private pass(message: JSONRPCMessage): void {
    const cancelled = this.byId.get(cancelledIdOf(message));
    if (cancelled) {
      const { id } = cancelled.request;
      cancelled.cancellation.cancel(abortError('The call was cancelled.'));
      // Cancelling is how a subscription ends, and needs no answer.
      this.settle(id, isCall(cancelled) ? cancelledAnswer(id) : undefined);
    }
    void this.opening?.then(() => this.onmessage?.(message));
  }
}

function parseAll(value: unknown): JSONRPCMessage[] | undefined {
  try {
    const messages = (Array.isArray(value) ? value : [value]).map(parseJSONRPCMessage);
    return messages.length > 0 ? messages : undefined;
  } catch {
    return undefined;
  }
}
