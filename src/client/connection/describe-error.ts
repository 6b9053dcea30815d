import { isRecord } from '../../common/objects.js';

const MAX_CAUSES = 5;
const MAX_LENGTH = 1_000;

/** Joins an error and its causes into one short sentence. A server may send a whole HTML page. */
export function describeError(error: unknown): string {
  let text = '';
  let link = error;
  for (let depth = 0; link !== undefined && depth < MAX_CAUSES; depth++) {
    // The AggregateError of a refused connection has a code and no message.
    const part = isRecord(link) ? link.message || link.code : link;
    if (typeof part === 'string' && !text.includes(part)) text += text ? `: ${part}` : part;
    link = isRecord(link) ? link.cause : undefined;
  }
  const line = text.slice(0, MAX_LENGTH).replace(/[\s\p{Cc}]+/gu, ' ');
  return line.trim().replace(/[.:]?$/, '.');
}

/** The JSON-RPC code and the HTTP status of one of the SDK's errors. */
export function readErrorDetails(cause: unknown): {
  cause: unknown;
  code?: number;
  status?: number;
} {
  const { code, status } = isRecord(cause) ? cause : { code: undefined, status: undefined };
  return {
    cause,
    ...(typeof code === 'number' && { code }),
    ...(typeof status === 'number' && { status }),
  };
}
