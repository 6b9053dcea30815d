import type { DynamicModule, Type } from '@nestjs/common';
import type { McpEntry } from './entry.interface.js';
import type { McpToolOptions } from './tool-options.interface.js';

/** One of the app's routes, as a rule sees it. */
export interface McpRoute extends Pick<McpEntry, 'getMetadata'> {
  /** In upper case. An `@All()` route is called with POST. */
  readonly method: string;
  /** With prefix and version, such as `/api/users/:id`. */
  readonly path: string;
  readonly controller: Type;
  /** The method's name. */
  readonly handler: string;
}

export interface McpRouteRule {
  /** Controllers and modules. A module means its own controllers, not those of its imports. */
  from?: readonly (Type | DynamicModule)[];
  /** Whether a route becomes a tool. Required without `from`. */
  include?(this: void, route: McpRoute): unknown;
  /** Returns the tool's options. Those of `@McpTool()` or `routeTool()` override them. */
  options?(this: void, route: McpRoute): Omit<McpToolOptions, 'server' | 'input'> | undefined;
}
