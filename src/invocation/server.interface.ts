import type { Authorize } from '../authorization/authorize.js';
import type { VisibilityCheckFactory } from '../authorization/visibility-guards.js';
import type { Catalog, Tool } from '../catalog/catalog.interface.js';
import type { Dispatcher } from '../dispatch/dispatcher.js';
import type { McpStore } from '../interfaces/store.interface.js';
import type { Providers } from '../nest/providers.js';
import type { Settings } from '../options/settings.js';
import type { ChangeFeed } from '../store/change-feed.js';
import type { RateLimiter } from '../store/rate-limiter.js';
import type { McpEvents } from '../telemetry/events.js';
import type { BuiltInTool } from './built-in-tool.interface.js';
import type { Step } from './call.js';
import type { Feature } from './feature.interface.js';

/** One running MCP server: everything that a request needs, and nothing of any caller. */
export interface Server {
  readonly settings: Settings;
  readonly catalog: Catalog;
  readonly authorize: Authorize;
  /** Present with `visibilityGuards`. */
  readonly createVisibilityCheck: VisibilityCheckFactory | undefined;
  readonly rateLimiter: RateLimiter | undefined;
  readonly dispatcher: Dispatcher;
  readonly providers: Providers;
  readonly store: McpStore;
  readonly changes: ChangeFeed;
  readonly events: McpEvents;
  /** The steps that each tool's call passes, the outermost first. */
  readonly steps: ReadonlyMap<Tool, readonly Step[]>;
  /** The tools that the library adds to this server, by name. */
  readonly builtInTools: ReadonlyMap<string, BuiltInTool>;
  /** The features that this server uses. */
  readonly features: readonly Feature[];
}
