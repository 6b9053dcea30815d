import type { Readable } from 'node:stream';
import type { Refusal } from './refusal.js';

/** An HTTP response, for whichever adapter to send. */
export interface Reply {
  readonly status: number;
  readonly headers: Readonly<Record<string, string>>;
  readonly body?: Buffer | Readable;
}

export function jsonReply(
  status: number,
  json: string | Buffer,
  headers?: Readonly<Record<string, string>>,
): Reply {
  const body = typeof json === 'string' ? Buffer.from(json) : json;
  return {
    status,
    headers: {
      'content-type': 'application/json',
      'content-length': String(body.length),
      ...headers,
    },
    body,
  };
}

export function refusalReply(refusal: Refusal, request?: unknown): Reply {
  return jsonReply(refusal.status, JSON.stringify(refusal.answer(request)), refusal.headers);
}
