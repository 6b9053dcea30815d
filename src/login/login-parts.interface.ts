import type { Resolver } from '../nest/providers.js';
import type { LoginSettings } from '../options/login-options.js';
import type { SealedRecords } from '../store/sealed-records.js';
import type { Connections } from './connections.js';
import type { McpLogin } from './login.js';
import type { PageWriter } from './pages/page-writer.js';
import type { RateLimits } from './rate-limits.js';

/** What the endpoints and the pages of one server's login share. */
export interface LoginParts {
  readonly settings: LoginSettings;
  /** The app's own class. */
  readonly loginFor: Resolver<McpLogin>;
  readonly records: SealedRecords;
  readonly connections: Connections;
  readonly rates: RateLimits;
  readonly pages: PageWriter;
}
