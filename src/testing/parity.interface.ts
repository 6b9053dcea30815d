import type { McpTestClientOptions } from './create-test-client.js';

/** A tool call, and the HTTP request that it should equal. */
export interface McpParityCase {
  /** What reports call the case. The default is the tool and the request. */
  name?: string;
  tool: string;
  arguments?: Record<string, unknown>;
  request: {
    /** @default 'GET' */
    method?: string;
    /** The path and query, with prefix and version: `/api/projects?page=2`. */
    url: string;
    /** For this side alone, such as a version. */
    headers?: Record<string, string>;
    /**
     * Sent as JSON, except for `FormData`, `URLSearchParams`, a `Blob`, bytes, and a string under a
     * `Content-Type` that is not JSON.
     */
    body?: unknown;
  };
  /** For both sides, over those of the options. */
  headers?: Record<string, string>;
  /** The status that is expected, so that two equal refusals do not pass for a success. */
  status?: number;
  /** Added to `varying` of the options. */
  varying?: readonly string[];
}

export interface McpParityOptions extends McpTestClientOptions {
  /**
   * Fields whose values differ from run to run. Both sides must still have them, with one type.
   * `id` is that key at any depth; `body.items.*.id` is a path.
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
  /** The case's `status`, when that is what was missed. */
  readonly expected?: number;
}
