import type { OutgoingHttpHeader, ServerResponse } from 'node:http';
import { abortError } from '../common/cancellation.js';
import { isDeclaredText, isFileResponse } from '../common/media-type.js';
import type { Settings } from '../options/settings.js';
import type { Shortage } from '../quota/quota.js';
import type { Dispatch } from './dispatch.js';
import type { ResponseListener } from './synthetic-request.js';

type Chunk = string | Uint8Array;

const EVENT_STREAM = /^text\/event-stream/i;

const getContentType = (response: ServerResponse): string =>
  String(response.getHeader('content-type') ?? '');

/**
 * Buffers the app's response, up to the size limits, and passes the outcome to `settle`. Its second
 * argument is set when the request must be aborted, and gives the reason.
 */
export function collectResponse(
  dispatch: Dispatch,
  limits: Settings['limits'],
  settle: (outcome: DispatchOutcome, abort?: Error) => void,
): ResponseListener {
  const chunks: Chunk[] = [];
  let bytes = 0;
  let isOversized = false;
  // A filter may still set `statusCode` after the head was sent, which changes nothing over HTTP.
  let sentStatus: number | undefined;
  return {
    head(response) {
      dispatch.response = response;
      sentStatus = response.statusCode;
      if (!EVENT_STREAM.test(getContentType(response))) return;
      // An event stream that the route writes and ends in the same tick is treated as plain text.
      setImmediate(() => {
        if (!response.writableEnded)
          settle(
            { kind: 'event stream', dispatch },
            abortError('A call cannot read an event stream.'),
          );
      });
    },

    data(chunk, response) {
      if (isOversized) return;
      const size = Buffer.byteLength(chunk);
      const type = getContentType(response);
      const isLinked =
        dispatch.takesLargeText &&
        response.statusCode < 300 &&
        isFileResponse(type, response.getHeader('content-disposition'));
      const sizeLimit =
        isDeclaredText(chunk, type) && !isLinked ? 'maxResultBytes' : 'maxBinaryBytes';
      const limit =
        bytes + size > limits[sizeLimit] ? sizeLimit : dispatch.holdings.chargeResultBytes(size);
      if (limit) {
        isOversized = true;
        chunks.length = 0;
        dispatch.holdings.releaseResultBytes(bytes);
        const reason = abortError(
          limit === sizeLimit
            ? `The result is over limits.${sizeLimit}.`
            : 'There is no room for the result.',
        );
        settle({ kind: 'oversized', dispatch, limit, status: response.statusCode }, reason);
      } else {
        bytes += size;
        // Copy the chunk, because a stream may reuse its buffer once write() has returned.
        chunks.push(
          response.writableEnded || typeof chunk === 'string' ? chunk : Buffer.from(chunk),
        );
      }
    },
    end(finished, response) {
      if (!finished)
        return settle({ kind: 'broken', dispatch }, abortError('The response broke off.'));
      const status = sentStatus ?? response.statusCode;
      const bodiless =
        status === 204 || status === 304 || dispatch.handler.target.method === 'HEAD';
      settle({
        kind: 'response',
        dispatch,
        status,
        contentType: getContentType(response),
        body: bodiless ? '' : join(chunks),
        header: (name) => response.getHeader(name),
        headerNames: () => response.getHeaderNames(),
      });
    },
  };
}

function join(chunks: readonly Chunk[]): string | Buffer {
  if (chunks.every((chunk) => typeof chunk === 'string')) return chunks.join('');
  const [only] = chunks;
  if (chunks.length === 1 && Buffer.isBuffer(only)) return only;
  return Buffer.concat(
    chunks.map((chunk) => (typeof chunk === 'string' ? Buffer.from(chunk) : chunk)),
  );
}

/** The app's complete HTTP response to a dispatched request. */
export interface AppResponse {
  readonly kind: 'response';
  readonly dispatch: Dispatch;
  readonly status: number;
  readonly contentType: string;
  readonly body: string | Buffer;
  header(name: string): OutgoingHttpHeader | undefined;
  headerNames(): string[];
}

export type SizeLimit = 'maxResultBytes' | 'maxBinaryBytes' | 'batch' | Shortage;

/** A call that ended without a complete response. */
export type Interruption = { readonly dispatch: Dispatch } & (
  | { readonly kind: 'cancelled'; readonly reason: Error }
  | { readonly kind: 'timeout'; readonly timeoutMs: number }
  | { readonly kind: 'broken' | 'event stream' }
  | {
      readonly kind: 'oversized';
      readonly limit: SizeLimit;
      readonly status: number;
    }
);

export type DispatchOutcome = AppResponse | Interruption;
