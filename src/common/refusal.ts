import { isRecord } from './is-record.js';

export const PARSE_ERROR = -32700;
export const INVALID_REQUEST = -32600;
export const INVALID_PARAMS = -32602;
export const INTERNAL_ERROR = -32603;
export const SERVER_ERROR = -32000;

/** Why a request is not served: an HTTP status, and the JSON-RPC error that goes with it. */
export class Refusal {
  readonly code: number;
  readonly headers: Readonly<Record<string, string>> | undefined;
  readonly data: object | undefined;

  constructor(
    readonly status: number,
    readonly message: string,
    {
      code = SERVER_ERROR,
      headers,
      data,
    }: {
      data?: object;
      code?: number | undefined;
      headers?: Record<string, string> | undefined;
    } = {},
  ) {
    this.code = code;
    this.headers = headers;
    this.data = data;
  }

  /** The JSON-RPC error response, with the request's id where it has one. */
  answer(request?: unknown): {
    jsonrpc: '2.0';
    id: string | number | null;
    error: { code: number; message: string };
  } {
    const id = isRecord(request) && 'method' in request ? request.id : undefined;
    return {
      jsonrpc: '2.0',
      id: typeof id === 'string' || typeof id === 'number' ? id : null,
      error: { code: this.code, message: this.message },
    };
  }
}
