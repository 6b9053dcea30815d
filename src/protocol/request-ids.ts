import type { JSONRPCErrorResponse } from '@modelcontextprotocol/server';
import { Failure, INVALID_REQUEST } from '../common/failure.js';
import { isRecord } from '../common/objects.js';

export const REPEATED_ID = Failure.refusal(400, 'Another request in flight has the same id.', {
  code: INVALID_REQUEST,
});

export function listRequestIds(body: unknown): (string | number)[] {
  return [body]
    .flat()
    .flatMap((message) =>
      isRecord(message) && 'method' in message && 'id' in message
        ? [message.id as string | number]
        : [],
    );
}

/** The id that a `notifications/cancelled` names. */
export function readCancelledId(message: unknown): string | number | undefined {
  const isCancellation = isRecord(message) && message.method === 'notifications/cancelled';
  return isCancellation && isRecord(message.params)
    ? (message.params.requestId as string | number)
    : undefined;
}

/** The SDK never answers a cancelled request, which would leave its HTTP response open. */
export const cancelledAnswer = (id: string | number): JSONRPCErrorResponse => ({
  jsonrpc: '2.0',
  id,
  error: { code: -32800, message: 'Request cancelled' },
});

/**
 * Removes cancellations from a batch. Without an MCP session they cancel nothing, but the SDK would
 * still drop the answer to a call of the same batch.
 */
export const withoutCancellations = (body: unknown): unknown =>
  Array.isArray(body) && listRequestIds(body).length > 0
    ? body.filter((message) => readCancelledId(message) === undefined || 'id' in message)
    : body;
