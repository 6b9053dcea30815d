import type { InjectionToken, Type } from '@nestjs/common';
import type { McpContext, Validated } from '../interfaces/context.interface.js';
import type {
  EntryKind,
  McpDefinition,
  McpPromptContent,
  McpPromptOptions,
  McpResourceContent,
  McpResourceOptions,
} from '../interfaces/entry-options.interface.js';
import type { McpResult } from '../interfaces/mcp-result.js';
import type { McpRouteRule } from '../interfaces/route-rule.interface.js';
import type { McpOutputSchema, McpSchema, StandardSchema } from '../interfaces/schema.interface.js';
import type { McpToolOptions } from '../interfaces/tool-options.interface.js';
import type { Declaration } from './declaration.js';

/** @internal */
export interface RouteDefinition extends Declaration {
  readonly type: Type;
}

/** @internal */
export interface FunctionDefinition extends Omit<Declaration, 'methodName'> {
  readonly inject: readonly InjectionToken[];
  readonly run: (input: unknown, context: McpContext, ...injected: unknown[]) => unknown;
}

/** @internal */
export interface RuleDefinition extends McpDefinition<'tool'> {
  readonly rule: McpRouteRule;
}

type MethodName<T> = {
  [Key in keyof T]: T[Key] extends (...args: never[]) => unknown ? Key : never;
}[keyof T] &
  string;

/** The instance type for each class token. For a string or symbol token, annotate the parameter. */
type Injected<Tokens extends readonly InjectionToken[]> = {
  -readonly [Index in keyof Tokens]: Tokens[Index] extends abstract new (
    ...args: never[]
  ) => infer Instance
    ? Instance
    : never;
};

type Accepted<Schema> =
  Schema extends StandardSchema<infer Input, unknown>
    ? Input
    : Schema extends readonly [Type<infer Item>]
      ? readonly Item[]
      : Schema extends Type<infer Instance>
        ? Instance
        : unknown;

type Handler<Input, Tokens extends readonly InjectionToken[], Result> = (
  input: Input,
  context: McpContext,
  ...injected: Injected<Tokens>
) => Result | Promise<Result>;

type RouteOnly = 'server' | 'arguments' | 'queryStyle' | 'params' | 'query' | 'body' | 'headers';

/**
 * Exposes a route as a tool without editing its controller. These options override `@McpTool()`.
 */
export function routeTool<Controller>(
  controller: Type<Controller>,
  method: MethodName<Controller>,
  options: Omit<McpToolOptions, 'server' | 'input'> = {},
): McpDefinition<'tool'> {
  const definition = { kind: 'tool' as const, type: controller, methodName: method, options };
  return definition satisfies RouteDefinition;
}

/**
 * Exposes the routes that a rule selects. A route that cannot be a tool is skipped with a warning.
 */
export function routeTools(rule: McpRouteRule): McpDefinition<'tool'> {
  const definition = { kind: 'tool' as const, rule };
  return definition satisfies RuleDefinition;
}

/** Defines a tool as a function. Calls go through the app's global middleware and enhancers. */
export function defineTool<
  Input extends McpSchema | undefined = undefined,
  const Output extends McpOutputSchema | undefined = undefined,
  const Tokens extends readonly InjectionToken[] = [],
>(
  tool: Omit<McpToolOptions, RouteOnly | 'input' | 'output'> & {
    name: string;
    input?: Input;
    output?: Output;
    inject?: Tokens;
    execute: Handler<Validated<Input>, Tokens, NoInfer<Accepted<Output>> | McpResult>;
  },
): McpDefinition<'tool'> {
  const { execute, ...options } = tool;
  return define('tool', options, execute);
}

/** Defines a resource as a function. `read` gets the URI template's variables, decoded. */
export function defineResource<const Tokens extends readonly InjectionToken[] = []>(
  resource: Omit<McpResourceOptions, 'server'> & {
    name: string;
    inject?: Tokens;
    read: Handler<Record<string, string | string[] | undefined>, Tokens, McpResourceContent>;
  },
): McpDefinition<'resource'> {
  const { read, ...options } = resource;
  return define('resource', options, read);
}

/** Defines a prompt as a function. */
export function definePrompt<
  Input extends McpSchema | undefined = undefined,
  const Tokens extends readonly InjectionToken[] = [],
>(
  prompt: Omit<McpPromptOptions, 'server' | 'input'> & {
    name: string;
    input?: Input;
    inject?: Tokens;
    render: Handler<Validated<Input>, Tokens, McpPromptContent>;
  },
): McpDefinition<'prompt'> {
  const { render, ...options } = prompt;
  return define('prompt', options, render);
}

function define<Kind extends EntryKind>(
  kind: Kind,
  { inject = [], ...options }: { inject?: readonly InjectionToken[] },
  run: unknown,
): McpDefinition<Kind> {
  const definition = { kind, options, inject, run: run as FunctionDefinition['run'] };
  return definition satisfies FunctionDefinition;
}
