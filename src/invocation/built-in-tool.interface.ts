import type { Tool as ToolListing } from '@modelcontextprotocol/server';
import type { Caller } from '../authorization/caller.js';
import type { Grant } from '../authorization/grant.js';
import type { Failure } from '../common/failure.js';
import type { ToolSuccess } from '../results/tool-success.js';
import type { Arguments } from './call.js';
import type { CallRequest } from './invoke.js';
import type { Server } from './server.interface.js';
import type { JobWork } from './whole-job.js';

/** What a `tools/call` comes to: one call of a tool, a job of several calls, or an answer that needs none. */
export type Resolution =
  | { readonly call: CallRequest<'tool'> & { readonly args: Arguments } }
  | {
      readonly job: JobWork;
      /** The one tool that the job is about, if any. */ readonly name?: string;
    }
  | { readonly answer: () => Promise<ToolSuccess | Failure> };

/** A tool that the library adds to a server. It is no entry of the catalog. */
export interface BuiltInTool {
  readonly name: string;
  /** `undefined` leaves it out of this caller's list. `grant.check` has run for every tool. */
  listingFor(server: Server, grant: Grant): ToolListing | undefined;
  /** It runs nothing of the app's, and throws a `Failure` for what the agent can mend. */
  resolve(server: Server, caller: Caller, args: Arguments): Resolution;
}
