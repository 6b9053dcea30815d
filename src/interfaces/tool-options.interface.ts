import type { McpAuthorization } from './authorization.interface.js';
import type { McpEntryOptions, McpFailedIf, McpResultOptions } from './entry-options.interface.js';
import type { McpJobOptions } from './job.interface.js';
import type { McpPaging } from './paging.interface.js';
import type { McpJsonSchema, McpOutputSchema, McpSchema } from './schema.interface.js';

/** A value for `fixed`, or a function that computes it from the caller's authorization. */
export type McpFixedValue =
  | string
  | number
  | boolean
  | null
  | readonly unknown[]
  | Readonly<Record<string, unknown>>
  | ((authorization: McpAuthorization) => unknown);

/** A tool's input and output. */
export interface McpSignatureOptions {
  /**
   * `nested` asks for `{ params, query, body }` even where one flat object would do.
   * @default 'flat'
   */
  arguments?: 'flat' | 'nested';
  /** Fields that the agent neither sees nor may send. `meta.cover` names a nested one. */
  omit?: readonly string[];
  /** Fields that the server sets, and that the agent neither sees nor may send. */
  fixed?: Readonly<Record<string, McpFixedValue>>;
  /**
   * Body fields for which `null` is sent on, or `true` for every optional field. For other fields,
   * `null` is treated as not set.
   */
  nullable?: boolean | readonly string[];
  /** Descriptions by argument path, in place of the DTO's: `{ 'role.id': '1 is admin' }`. */
  argumentDescriptions?: Readonly<Record<string, string>>;
  /** How arrays and objects are written into the query. The default follows Swagger, then the app's parser. */
  queryStyle?: 'json' | 'brackets' | 'comma';
  /** Describes a route's path parameters. Validation stays with the route's pipes. */
  params?: McpSchema;
  /** Describes a route's query. Validation stays with the route's pipes. */
  query?: McpSchema;
  /** Describes a route's body. Validation stays with the route's pipes. */
  body?: McpSchema | McpOutputSchema;
  /** Request headers that become arguments. */
  headers?: readonly string[];
  /**
   * The media type of the route's body: JSON, any `+json`, a form, multipart, text or bytes. The
   * default is JSON, unless the route takes a file or `@ApiConsumes()` rules JSON out.
   */
  consumes?: string;
  /** The route's `Accept`. A list adds the optional argument `accept`, whose default is the first. */
  accept?: string | readonly string[];
  /**
   * The form's file fields, if neither an Express interceptor nor Swagger declares them. With
   * `maxCount` above 1, a field takes a list.
   */
  files?: readonly (string | { name: string; maxCount: number })[];
  /** Describes and validates the arguments of a tool that has no route. */
  input?: McpSchema;
  /** Published in place of the generated input schema. It never changes what is validated. */
  inputJsonSchema?: McpJsonSchema | (() => McpJsonSchema | Promise<McpJsonSchema>);
  /** Describes the value under `result`, as it is after the app's interceptors. */
  output?: McpOutputSchema;
}

export interface McpToolOptions extends McpEntryOptions, McpSignatureOptions, McpResultOptions {
  readOnlyHint?: boolean;
  destructiveHint?: boolean;
  idempotentHint?: boolean;
  openWorldHint?: boolean;
  /**
   * Replaces the module's `failedIf`. It also decides the case where the handler threw and a filter
   * answered with a 2xx, which otherwise counts as an error.
   */
  failedIf?: McpFailedIf;
  /** Response headers to pass on to the agent, in addition to the module's. */
  responseHeaders?: readonly string[];
  /** Replaces the module's `resultBudget`. `false` keeps this tool's results whole. */
  resultBudget?: boolean | number;
  /** How the route pages its list, in place of the module's `paging`. `false` says that one answer is the whole list. */
  paging?: McpPaging | false;
  /**
   * For clients that support tasks. `true` runs the call in the background, and `'required'` also
   * refuses other clients. An object follows a job that the tool starts on the app's own queue.
   */
  task?: boolean | 'required' | McpJobOptions;
  /** Ask the user before the tool runs. A function returns the text of the question. */
  confirm?:
    boolean | { question(args: Record<string, unknown>): string | Promise<string> }['question'];
}
