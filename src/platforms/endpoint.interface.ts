import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from 'node:http';
import type { Readable } from 'node:stream';
import type { Cancellation } from '../common/cancellation.js';
import type { Failure } from '../common/failure.js';
import type { Reply } from '../common/reply.js';
import type { McpRequest } from '../interfaces/request.interface.js';
import type { Charge } from '../quota/quota.js';

/** An MCP request's bytes: valid JSON, within the limits. They are parsed as late as can be. */
export interface JsonBody {
  /** Empty once the request has been dropped to make room for others. */
  bytes: Buffer;
  /** About how many bytes of the heap it takes while it is served. */
  readonly weight: number;
  /** Gives a new copy each time. */
  parse(): unknown;
}

/** An MCP request's body, or why it cannot be had. A refusal waits until the caller is admitted. */
export type Envelope = JsonBody | Failure;

/** One HTTP request to the endpoint, from its first byte until its response has closed. */
export interface Exchange {
  readonly raw: IncomingMessage;
  readonly rawResponse: ServerResponse;
  readonly headers: IncomingHttpHeaders;
  readonly cancellation: Cancellation;
  envelope: Envelope | undefined;
  /** A stream of change notifications, which a shutdown does not wait for. */
  isEndless: boolean;
  /** Its body's charge in the pool of requests that are not yet admitted. */
  unadmitted: Charge | undefined;
  /** Frees what an admitted request holds. */
  onEnd: (() => void) | undefined;
  hasEnded: boolean;
}

/** One server's HTTP endpoint. A platform calls `open`, then `read` for a POST, then `answer`. */
export interface MountableEndpoint {
  readonly path: string;
  /** Whether its requests are answered ahead of the app's middleware, where the adapter can. */
  readonly isAheadOfApp: boolean;
  open(raw: IncomingMessage, rawResponse: ServerResponse): Exchange;
  read(exchange: Exchange, stream: Readable): Promise<Envelope>;
  /** `request` and `response` are the adapter's own. It never rejects. */
  answer(exchange: Exchange, request: McpRequest, response: unknown): Promise<Reply>;
}
