import type { Type } from '@nestjs/common';
import type {
  McpDefinition,
  McpFailedIf,
  McpRedactErrors,
  McpReportError,
  McpResultOptions,
} from '../interfaces/entry-options.interface.js';
import type { McpLoginOptions } from '../interfaces/login.interface.js';
import type { McpPaging } from '../interfaces/paging.interface.js';
import type { McpScriptLimits } from '../interfaces/script-limits.interface.js';
import type { McpRateLimit, McpStore } from '../interfaces/store.interface.js';

export interface McpLimits {
  /** The size of one MCP request. @default 4 MiB */
  maxBodyBytes?: number;
  /** Nesting of one MCP request's JSON. @default 64 */
  maxDepth?: number;
  /** Messages in one batch. @default 20 */
  maxBatch?: number;
  /** The size of a JSON or text result. @default 1 MiB */
  maxResultBytes?: number;
  /** The size of an image, audio or other binary result. @default 10 MiB */
  maxBinaryBytes?: number;
  /**
   * The time for one run of a handler, of the authorizer, or of a function in an entry's options.
   * @default 60000
   */
  timeoutMs?: number;
  /** How long calls in flight may go on once the app is closing. @default 10000 */
  shutdownMs?: number;
  /** Open `subscriptions/listen` streams on one replica. @default 1024 */
  maxStreams?: number;
  /** Open streams of one subject, or of one address for anonymous callers. @default 256 */
  maxStreamsPerSubject?: number;
  /** Background tasks that one replica runs at once. @default 200 */
  maxTasks?: number;
  /** Background tasks that one caller has running. @default 10 */
  maxTasksPerSubject?: number;
  /** Task results stored within one `taskTtlMs`. One caller gets an eighth. @default 512 MiB */
  maxTaskBytes?: number;
  /** How long a task's result is kept, and a queued job followed. @default 24 hours */
  taskTtlMs?: number;
}

export type McpOAuthOptions =
  | { authorizationServers: readonly string[]; scopes?: readonly string[] }
  | {
      /** The URL of an RFC 9728 document that the app serves itself. */
      resourceMetadata: string;
      scopes?: readonly string[];
    };

/** The options that may come from a factory. */
export interface McpServerOptions extends McpResultOptions {
  /** @default 'nest-api' */
  name?: string;
  /** @default '1.0.0' */
  version?: string;
  title?: string;
  instructions?: string;
  icons?: readonly { src: string; mimeType?: string; sizes?: string[]; theme?: 'light' | 'dark' }[];
  /** Serve everyone, as the subject `anonymous`. Route guards still run. @default false */
  allowUnauthenticated?: boolean;
  /** Absolute: the global prefix and versioning do not move it. @default '/mcp' */
  path?: string;
  /**
   * With `false`, the MCP request skips the app's middleware and hooks, so they run only for the
   * route's request. The authorizer then gets Node's raw request, and CORS follows
   * `allowedOrigins`.
   * @default true
   */
  appMiddleware?: boolean;
  /** @default true */
  enabled?: boolean;
  /** Tools in addition to the discovered ones. A class adds its decorated methods. */
  tools?: readonly (McpDefinition<'tool'> | Type)[];
  resources?: readonly (McpDefinition<'resource'> | Type)[];
  prompts?: readonly (McpDefinition<'prompt'> | Type)[];
  /**
   * Folders that hold a `SKILL.md`, or that hold such folders. They are read once, at boot. A
   * relative path starts at the working directory.
   */
  skills?: readonly string[];
  /** When false, `tools`, `resources` and `prompts` are the whole catalog. @default true */
  discover?: boolean;
  /**
   * The `mcpTypes` that `nestjs-mcp types` writes. It gives schemas to arguments whose types leave no
   * trace at run time, such as interfaces, and doc comments as descriptions.
   */
  types?: { formatVersion: number; controllers: readonly object[]; definitions: object };
  /** Expose only tools with `readOnlyHint`. @default false */
  readOnly?: boolean;
  /**
   * The most characters that the text of a tool's result may have; `true` is 10,000. A longer one is
   * shortened, and the added tool `call_read_tool` reads any part of it.
   */
  resultBudget?: boolean | number;
  /** How the app's routes page their lists, where `all` does not recognise it. */
  paging?: McpPaging | false;
  /**
   * Adds the read-only tool `run_script`, with which an agent totals, groups and joins records on
   * the server. An object changes its limits. @default false
   */
  scripts?: boolean | McpScriptLimits;
  /**
   * List only the pinned tools, and `search_tools`, `call_read_tool` and `call_write_tool`, which find
   * and call the others. @default false
   */
  search?:
    | boolean
    | {
        /** The names of tools that stay in `tools/list`. */
        pinned?: readonly string[];
        /** Groups of words or phrases that mean the same in this app: `[['trade', 'activity']]`. */
        synonyms?: readonly (readonly string[])[];
      };
  /** The endpoint's URL as clients see it. */
  publicUrl?: string;
  /** Web pages that may call the endpoint. */
  allowedOrigins?: readonly string[] | ((origin: string) => boolean) | '*';
  /** When given, any other `Host` is refused. An item with no port allows every port. */
  allowedHosts?: readonly string[];
  oauth?: McpOAuthOptions;
  /** For an `authorizer` that extends `McpLogin`. It needs `publicUrl`, and implies `oauth`. */
  login?: McpLoginOptions;
  /** More of the caller's headers that must not be forwarded to routes. */
  dropHeaders?: readonly string[];
  /** MCP sessions for 2025-era clients: 30 minutes idle, at most 1,000. @default false */
  sessions?: boolean | { ttlMs?: number; maxSessions?: number; maxPerSubject?: number };
  /** How many messages one caller may send to the endpoint. */
  rateLimit?: McpRateLimit;
  limits?: McpLimits;
  /**
   * For an app that reports failures with a 2xx. A thrown exception is an error even without it.
   */
  failedIf?: McpFailedIf;
  /**
   * Response headers to pass on to the agent, in addition to those for location, counts and paging.
   */
  responseHeaders?: readonly string[];
  redactErrors?: McpRedactErrors;
  reportError?: McpReportError;
  /** Signs approvals. By default the secret is random and they last 10 minutes. */
  confirmation?: { secret?: string | Uint8Array; ttlMs?: number };
  /** What replicas share. The default is in memory. */
  store?: McpStore;
}
