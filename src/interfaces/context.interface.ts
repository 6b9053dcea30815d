import type { ServerContext } from '@modelcontextprotocol/server';
import type { Type } from '@nestjs/common';
import type { McpAuthorization } from './authorization.interface.js';
import type { McpRequest, McpTransport } from './request.interface.js';
import type { McpSchema, StandardSchema } from './schema.interface.js';

/** The type of the value that a schema returns after validation. */
export type Validated<Schema> =
  Schema extends StandardSchema<unknown, infer Output>
    ? Output
    : Schema extends Type<infer Instance>
      ? Instance
      : undefined;

export interface McpQuestion<Form extends McpSchema | undefined = undefined> {
  message: string;
  /** A flat DTO or Standard Schema. Without one, the user only accepts or declines. */
  form?: Form;
  /**
   * Identifies the question. By default, questions are numbered in the order in which they are
   * asked.
   */
  key?: string;
}

export type McpAnswer<Content> =
  | { readonly action: 'accept'; readonly content: Content }
  | { readonly action: 'decline' | 'cancel'; readonly content?: undefined };

/** The MCP call behind a route's request. */
export interface McpCall {
  /** The name of the tool, resource or prompt. */
  readonly name: string;
  readonly authorization: McpAuthorization;
  readonly signal: AbortSignal;
}

/** The MCP call that a handler is serving. */
export interface McpContext<Request = McpRequest> {
  readonly authorization: McpAuthorization;
  /** The request that the handler's guards saw. */
  readonly request: Request;
  /** Aborts on cancellation, disconnect, timeout and shutdown. */
  readonly signal: AbortSignal;
  readonly transport: McpTransport;
  /**
   * Reports progress: as a task's status message, or to a client that asked for it. Never rejects.
   */
  progress(this: void, progress: number, total?: number, message?: string): Promise<void>;
  /**
   * Asks the user. If there is no answer yet, this throws, and the handler runs again from the top
   * once there is one. So ask before any side effect. In a background task it simply waits.
   */
  ask<Form extends McpSchema | undefined = undefined>(
    this: void,
    question: McpQuestion<Form>,
  ): Promise<McpAnswer<Validated<Form>>>;
  /** The SDK's own context, for protocol features that are not covered here. */
  readonly sdk: ServerContext;
}

/**
 * Passed to `list` and `complete` functions. The entry's guards then filter the items that they
 * return.
 */
export interface McpLookupContext<Request = McpRequest> {
  readonly authorization: McpAuthorization;
  /** The MCP request. */
  readonly request: Request;
  /** In a completion, the arguments that the user has already filled in. */
  readonly arguments: Readonly<Record<string, string>>;
  /** Resolves one of the app's providers, even a request-scoped one. */
  resolve<T>(
    this: void,
    token: (abstract new (...args: never[]) => T) | string | symbol,
  ): Promise<T>;
}

/** By argument name: the values to offer, or a function of what the user has typed so far. */
export type McpCompletions = Readonly<
  Record<
    string,
    | readonly string[]
    | ((value: string, context: McpLookupContext) => readonly string[] | Promise<readonly string[]>)
  >
>;
