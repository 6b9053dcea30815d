import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from 'node:http';
import type { Readable } from 'node:stream';
import type { Cancellation } from '../common/cancellation.js';
import type { Failure } from '../common/failure.js';
import type { Reply } from '../common/reply.js';
import type { McpRequest } from '../interfaces/request.interface.js';
import type { Charge } from '../quota/quota.js';

/** The bytes of an MCP request: valid JSON within the limits, parsed as late as possible. */
export interface JsonBody {
  /** Emptied if the request is dropped to free memory for others. */
  bytes: Buffer;
  /** An estimate of the heap that the request takes while it is served, in bytes. */
  readonly weight: number;
  /** Returns a new copy each time. */
  parse(): unknown;
}

/** An MCP request's body, or the reason to refuse it, which is sent only after authorization. */
export type ReceivedBody = JsonBody | Failure;

/** One HTTP request to the endpoint, from its first byte until its response has closed. */
export interface Exchange {
  readonly raw: IncomingMessage;
  readonly rawResponse: ServerResponse;
  readonly headers: IncomingHttpHeaders;
  readonly cancellation: Cancellation;
  body: ReceivedBody | undefined;
  /** Whether the response is a stream of notifications, which a shutdown does not wait for. */
  isEndless: boolean;
  /** The body's charge in the quota for requests that are not yet authorized. */
  unadmitted: Charge | undefined;
  /** Releases the memory charges of an authorized request. */
  onEnd: (() => void) | undefined;
  hasEnded: boolean;
}

/** One server's HTTP endpoint. A platform calls `open`, then `read` for a POST, then `answer`. */
export interface MountableEndpoint {
  readonly path: string;
  /** Whether its requests are answered ahead of the app's middleware, where the adapter can. */
  readonly isAheadOfApp: boolean;
  open(raw: IncomingMessage, rawResponse: ServerResponse): Exchange;
  read(exchange: Exchange, stream: Readable): Promise<ReceivedBody>;
  /** `request` and `response` are the adapter's objects. It never rejects. */
  answer(exchange: Exchange, request: McpRequest, response: unknown): Promise<Reply>;
}
