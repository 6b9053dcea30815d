import type { McpTestClientOptions } from './create-test-client.js';

/** A tool call, and the HTTP request that it should equal. */
export interface McpParityCase {
  /** The case's name in reports. The default is the tool and the request. */
  name?: string;
  tool: string;
  arguments?: Record<string, unknown>;
  request: {
    /** @default 'GET' */
    method?: string;
    /** The path and query, with prefix and version: `/api/projects?page=2`. */
    url: string;
    /** Headers for the HTTP request only, such as an API version. */
    headers?: Record<string, string>;
    /**
     * Sent as JSON, except for `FormData`, `URLSearchParams`, a `Blob`, bytes, and a string under a
     * `Content-Type` that is not JSON.
     */
    body?: unknown;
  };
  /** Headers for both the tool call and the HTTP request. They override those in the options. */
  headers?: Record<string, string>;
  /** The expected status. Without it, a case also passes when both sides fail in the same way. */
  status?: number;
  /** Added to `varying` of the options. */
  varying?: readonly string[];
}

export interface McpParityOptions extends McpTestClientOptions {
  /**
   * Fields whose values differ between runs. Both sides must still have them, with the same type.
   * `id` means that key at any depth, and `body.items.*.id` is a path.
   */
  varying?: readonly string[];
  /** Runs before each side of each case, so that both start from the same data. */
  reset?: () => unknown;
}

export interface McpParityDifference {
  readonly case: string;
  /** `status`, `body`, or a path such as `body.items.0.name`. */
  readonly at: string;
  /** `undefined` where that side has nothing. */
  readonly tool: unknown;
  readonly http: unknown;
  /** The case's `status`, if the HTTP response had another. */
  readonly expected?: number;
}
