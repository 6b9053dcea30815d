import type { IncomingHttpHeaders } from 'node:http';
import type { Readable, Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import {
  parseJSONRPCMessage,
  type JSONRPCMessage,
  type JSONRPCRequest,
  type Transport,
} from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import type { Caller } from '../../authorization/caller.js';
import { abortError, Cancellation } from '../../common/cancellation.js';
import { Failure, INVALID_REQUEST } from '../../common/failure.js';
import { Outbox } from '../../common/outbox.js';
import { within } from '../../common/within.js';
import type { Server } from '../../invocation/server.interface.js';
import type { ReceivedBody } from '../../platforms/endpoint.interface.js';
import { dropRefusedUris } from '../../protocol/guard-subscriptions.js';
import { isListen } from '../../protocol/named-by.js';
import { readCancelledId, REPEATED_ID } from '../../protocol/request-ids.js';
import { refuseBatch } from '../../protocol/revisions.js';
import { createSdkServer } from '../../protocol/sdk-server.js';
import { normaliseMessage } from '../../protocol/normalise-message.js';
import { Quota, type Charge } from '../../quota/quota.js';
import { CLOSING } from '../endpoint.js';
import { FLUSH_MS, InFlightRequests } from '../in-flight-requests.js';
import { readLines } from './read-lines.js';
import { admitOverStdio } from './stdio-gate.js';

const NOT_JSON_RPC = Failure.refusal(400, 'This is not a JSON-RPC message.', {
  code: INVALID_REQUEST,
});

interface Pending {
  readonly request: JSONRPCRequest;
  readonly cancellation: Cancellation;
  readonly isEndless: boolean;
  /** Writes the answer, or keeps it for the rest of its batch. A cancelled request has none. */
  readonly answer: (message: object | undefined) => void;
  /** Callbacks that release the request's memory charges once it is answered. */
  readonly onSettled: (() => void)[];
  caller?: Caller;
}

const isRequest = (message: JSONRPCMessage): message is JSONRPCRequest =>
  'method' in message && 'id' in message;

/** The SDK `Transport` for stdio. It passes a request to the SDK only once it is authorized. */
export class StdioConnection implements Transport {
  onmessage?: (message: JSONRPCMessage) => void;
  /** Resolves when the input has ended, or the output has failed. */
  readonly ended: Promise<void>;
  private readonly outbox = new Outbox();
  private readonly written: Promise<void>;
  private readonly sdk: { close(): Promise<void> };
  private drained: Promise<void> | undefined;
  private readonly calls: Quota;
  private readonly byId = new Map<unknown, Pending>();
  private readonly pending = new InFlightRequests<Pending>();
  /** The first request settles the protocol revision, so no later one may overtake it. */
  private opening: Promise<void> | undefined;
  private revision: string | undefined;

  constructor(
    private readonly server: Server,
    private readonly options: {
      input: Readable;
      output: Writable;
      headers: IncomingHttpHeaders;
      limit: number;
    },
  ) {
    this.calls = new Quota({ total: options.limit, share: options.limit });
    const findCaller = ({ mcpReq }: { mcpReq: { id: unknown } }): Caller =>
      this.byId.get(mcpReq.id)!.caller!;
    this.sdk = serveStdio(
      ({ era }) => createSdkServer(server, { era, lasting: true, getCaller: findCaller }),
      {
        transport: this,
      },
    );
    this.written = pipeline(this.outbox, options.output).catch(() => {});
    const read = readLines(options.input, server.settings.limits, (line) => this.receive(line));
    this.ended = Promise.race([read, this.written]);
  }

  /** Stops taking requests, and waits up to `limits.shutdownMs` for calls and unwritten output. */
  drain(): Promise<void> {
    return (this.drained ??= (async () => {
      const { shutdownMs } = this.server.settings.limits;
      const deadline = performance.now() + shutdownMs;
      await this.pending.drain(shutdownMs);
      await this.sdk.close();
      this.outbox.finish();
      await within(Math.max(deadline - performance.now(), FLUSH_MS), this.written);
    })());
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
    this.outbox.send(Buffer.from(`${JSON.stringify(message)}\n`), () => message);
  }

  /** Answers a request. Any later answer to the same request is ignored. */
  private settle(id: unknown, answer: object | undefined): void {
    const pending = this.byId.get(id);
    if (!pending) return;
    this.byId.delete(id);
    pending.answer(answer);
    for (const free of pending.onSettled) free();
    this.pending.delete(pending);
  }

  private receive(line: ReceivedBody): void {
    if (line instanceof Failure) return this.write(line.toRpcResponse());
    const value = line.parse();

    const messages = parseAll(value);
    const refusal = messages ? refuseBatch(value, this.revision) : NOT_JSON_RPC;
    if (refusal) return this.write(refusal.toRpcResponse(value));

    const requests = messages!.filter(isRequest);
    const answer = this.createResponder(Array.isArray(value) ? requests.length : undefined);
    const accepted = requests.flatMap((request) => this.accept(request, answer) ?? []);
    if (accepted.length > 0) {
      const admitted = this.admit({ bytes: line.bytes, value }, accepted, this.opening);
      this.opening ??= admitted;
    }
    for (const message of messages!.filter((one) => !isRequest(one))) this.pass(message);
  }

  private createResponder(batchSize: number | undefined): Pending['answer'] {
    if (batchSize === undefined) return (message) => message && this.write(message);
    const answers: object[] = [];
    let left = batchSize;
    return (message) => {
      if (message) answers.push(message);
      if (--left === 0 && answers.length > 0) this.write(answers);
    };
  }

  private accept(request: JSONRPCRequest, answer: Pending['answer']): Pending | undefined {
    const isEndless = isListen(request);
    const charge = this.chargeRequest(request, isEndless);
    if (charge instanceof Failure) {
      answer(charge.toRpcResponse(request));
      return undefined;
    }
    const onSettled = [() => charge.release()];
    const pending = { request, answer, isEndless, onSettled, cancellation: new Cancellation() };
    this.byId.set(request.id, pending);
    this.pending.add(pending);
    return pending;
  }

  private chargeRequest({ id }: JSONRPCRequest, isEndless: boolean): Charge | Failure {
    const { limit } = this.options;
    if (this.drained) return CLOSING;
    if (this.byId.has(id)) return REPEATED_ID;
    const charge = this.calls.charge({ id: 'stdio' }, isEndless ? 0 : 1);
    if (typeof charge !== 'string') return charge;
    return Failure.refusal(
      503,
      `Too many requests at once for maxConcurrentRequests (${limit}). Try again when one has ended.`,
    );
  }

  private async admit(
    line: { bytes: Buffer; value: unknown },
    accepted: Pending[],
    after: Promise<void> | undefined,
  ): Promise<void> {
    const caller = await admitOverStdio(
      this.server,
      this.options.headers,
      line,
      accepted[0]!.cancellation,
    );
    await after;
    // Backpressure: start no more calls until the host has read the earlier results.
    while (this.outbox.isBehind) await this.outbox.caughtUp();
    if (!(caller instanceof Failure)) {
      const open = accepted.filter((one) => this.byId.get(one.request.id) === one);
      for (const { onSettled } of open) onSettled.push(caller.holdings.retain());
    }
    for (const pending of accepted) {
      const { request, cancellation } = pending;
      let refusal = caller instanceof Failure ? caller : normaliseMessage(request, this.server);
      if (isListen(request))
        refusal ??= await dropRefusedUris(this.server, caller as Caller, request);
      if (this.byId.get(request.id) !== pending) continue;
      if (refusal) this.settle(request.id, refusal.toRpcResponse(request));
      else {
        pending.caller = { ...(caller as Caller), cancellation, outbox: this.outbox };
        this.onmessage?.(request);
      }
    }
  }

  /** Passes on a notification, or the client's answer to our question. Neither is ever refused. */
  private pass(message: JSONRPCMessage): void {
    const cancelled = this.byId.get(readCancelledId(message));
    if (cancelled) {
      cancelled.cancellation.cancel(abortError('The call was cancelled.'));
      // The protocol forbids a response to a cancelled request.
      this.settle(cancelled.request.id, undefined);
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
