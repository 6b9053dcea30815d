import type { Authorize } from '../authorization/authorize.js';
import type { ScreenFor } from '../authorization/visibility-guards.js';
import type { Catalog } from '../catalog/catalog.interface.js';
import type { Dispatcher } from '../dispatch/dispatcher.js';
import type { McpRateLimiter, McpStore } from '../interfaces/store.interface.js';
import type { Providers } from '../nest/providers.js';
import type { Settings } from '../options/settings.js';
import type { ChangeFeed } from '../store/change-feed.js';
import type { McpEvents } from '../telemetry/events.js';
import type { ServerTasks } from './task-hooks.interface.js';
import type { UploadStore } from './uploads/upload-store.js';

/** One running MCP server: everything that a request needs, and nothing of any caller. */
export interface Server {
  readonly settings: Settings;
  readonly catalog: Catalog;
  readonly authorize: Authorize;
  /** With `visibilityGuards`. */
  readonly screenFor: ScreenFor | undefined;
  readonly rateLimiter: McpRateLimiter | undefined;
  readonly dispatcher: Dispatcher;
  readonly providers: Providers;
  readonly store: McpStore;
  /** Present if a tool takes files. */
  readonly uploads: UploadStore | undefined;
  readonly changes: ChangeFeed;
  readonly events: McpEvents;
  /** The first search builds it. Its type belongs to a folder above this one. */
  searchIndex?: unknown;
  readonly tasks?: ServerTasks | undefined;
}
