import type { Resolver } from '../nest/providers.js';
import type { LoginSettings } from '../options/login-options.js';
import type { SealedRecords } from '../store/sealed-records.js';
import type { Connections } from './connections.js';
import type { CredentialCache } from './credential-cache.js';
import type { Decisions } from './decisions.js';
import type { LinkApprovals } from './link-approvals.js';
import type { McpLogin } from './login.js';
import type { PageWriter } from './pages/page-writer.js';
import type { RateLimits } from './rate-limits.js';
import type { WritePermission } from './write-permission.js';

/** What the endpoints and the pages of one server's login share. */
export interface LoginParts {
  readonly settings: LoginSettings;
  /** Gives the app's subclass of `McpLogin`, which may be request-scoped. */
  readonly loginFor: Resolver<McpLogin>;
  readonly records: SealedRecords;
  readonly connections: Connections;
  readonly decisions: Decisions;
  readonly credentials: CredentialCache;
  readonly writePermission: WritePermission;
  readonly approvals: LinkApprovals;
  readonly rates: RateLimits;
  readonly pages: PageWriter;
}
