// What passes between the server's thread and a script's worker. A script can tamper with everything
// in its own engine, so the server trusts no text that comes from there.

export interface WorkerSetup {
  readonly engine: object;
  readonly sandboxCode: string;
  readonly script: string;
  readonly maxMemoryBytes: number;
  readonly maxCalls: number;
  readonly maxResultBytes: number;
}

/** A script's `call()` or `all()`. */
export interface ScriptRequest {
  readonly kind: 'call' | 'all';
  readonly id: number;
  readonly name: string;
  /** JSON. */
  readonly args: string;
}

export interface ScriptReply {
  readonly id: number;
  readonly isError: boolean;
  /** The result, or the error's body, in UTF-8. */
  readonly json: Uint8Array;
}

export type WorkerMessage =
  | ScriptRequest
  | { readonly kind: 'log' | 'notice' | 'returned' | 'threw'; readonly text: string }
  | { readonly kind: 'limit'; readonly limit: 'maxMemoryBytes' | 'maxCalls' | 'maxResultBytes' };
