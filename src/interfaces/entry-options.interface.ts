import type { ContentBlock } from '@modelcontextprotocol/server';
import type { McpCompletions, McpLookupContext } from './context.interface.js';
import type { McpEntry } from './entry.interface.js';
import type { McpSchema } from './schema.interface.js';

/** What tools, resources and prompts have in common. */
export interface McpEntryOptions {
  /** `[A-Za-z0-9_-]{1,64}`. The default comes from the route, or from the method's name. */
  name?: string;
  title?: string;
  description?: string;
  /** OAuth scopes. A caller needs all of them. */
  scopes?: readonly string[];
  /** Labels that the authorizer can read. Clients never see them. */
  tags?: readonly string[];
  /** Published as `_meta`: in lists, and on the contents of a resource that is read. */
  meta?: Readonly<Record<string, unknown>>;
  /**
   * The `id` of the server, or servers, that this belongs to.
   * @default 'default'
   */
  server?: string | readonly string[];
  /** Overrides `limits.timeoutMs`. */
  timeoutMs?: number;
  /** Overrides the module's `redactErrors`. */
  redactErrors?: McpRedactErrors;
}

/** What agents may see of a result. The module's lists are combined with the entry's own. */
export interface McpResultOptions {
  /** Keys to remove at any depth, such as `internalNote`, or paths such as `owner.email`. */
  hide?: readonly string[];
  /** Keys that look like secrets and must be shown, or `true` for all of them. */
  reveal?: readonly string[] | boolean;
}

/** Whether the JSON body of a 2xx response reports a failure, such as `{ status: 'NOK' }`. */
export type McpFailedIf = { failedIf(body: unknown): boolean }['failedIf'];

/** Rewrites an error body before the agent sees it. `false` passes bodies as they are. */
export type McpRedactErrors = ((body: unknown, entry: McpEntry) => unknown) | false;

/** Receives unexpected errors instead of the logger. `false` drops them. */
export type McpReportError = ((error: unknown, entry: McpEntry) => unknown) | false;

/** An item for the module's `tools`, `resources` or `prompts`. */
export interface McpDefinition<Kind extends 'tool' | 'resource' | 'prompt'> {
  readonly kind: Kind;
}

/** @internal */
export type EntryKind = 'tool' | 'resource' | 'prompt';

/** One of the resources behind a template. */
export interface McpListedResource {
  uri: string;
  name: string;
  title?: string;
  description?: string;
  mimeType?: string;
}

export interface McpResourceOptions extends McpEntryOptions, McpResultOptions {
  /** Give this or `uriTemplate`. */
  uri?: string;
  /** An RFC 6570 template, such as `notes://{id}{?format}`. */
  uriTemplate?: string;
  mimeType?: string;
  /** Lists the resources behind a template for this caller. */
  list?(
    context: McpLookupContext,
  ): readonly McpListedResource[] | Promise<readonly McpListedResource[]>;
  complete?: McpCompletions;
}

export type McpResourcePart =
  | string
  | (({ text: string } | { json: unknown } | { blob: Uint8Array | ArrayBuffer | string }) & {
      uri?: string;
      mimeType?: string;
    });

/** What a resource's handler returns. `null` means not found. */
export type McpResourceContent = McpResourcePart | readonly McpResourcePart[] | null | undefined;

export interface McpPromptOptions extends McpEntryOptions {
  /** Describes and validates the arguments, which are strings. The default is the `@Body()` DTO. */
  input?: McpSchema;
  complete?: McpCompletions;
}

export interface McpPromptMessage {
  role: 'user' | 'assistant';
  content: string | ContentBlock;
}

/** What a prompt's handler returns. A string is a message from the user. */
export type McpPromptContent = string | readonly (string | McpPromptMessage)[];
