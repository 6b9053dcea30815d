import { READ_TOOL, SEARCH_TOOL, WRITE_TOOL } from '../catalog/built-in-names.js';
import type { BuiltInTool } from '../invocation/built-in-tool.interface.js';
import { CALL_PARAMETERS, callAnother, OWN_ARGUMENTS_HINT } from './call-another.js';
import { findableTools, inheritOpenWorldHint } from './findable-tools.js';
import type { JobArguments } from './job-argument.interface.js';
import { toInputSchema, readArguments } from './read-arguments.js';

const LISTING = {
  name: WRITE_TOOL,
  title: 'Call a tool that changes data',
  description: `Calls a tool from ${SEARCH_TOOL} that may create, change or delete data. For one with readOnlyHint, use ${READ_TOOL}.`,
  annotations: {
    readOnlyHint: false,
    destructiveHint: true,
    idempotentHint: false,
  },
};

export function createCallWriteTool(jobs: JobArguments): BuiltInTool {
  const parameters = { ...CALL_PARAMETERS, ...jobs };
  const listing = { ...LISTING, inputSchema: toInputSchema(parameters) };
  return {
    name: WRITE_TOOL,
    listingFor({ catalog }, grant) {
      const writing = findableTools(catalog, grant).filter(({ info }) => !info.readOnlyHint);
      return writing.length > 0 ? inheritOpenWorldHint(writing, listing) : undefined;
    },
    resolve(server, caller, args) {
      const values = readArguments(parameters, args, OWN_ARGUMENTS_HINT);
      // Read-only tools are allowed too: refusing one would protect nothing, and cost the agent a turn.
      return callAnother(server, caller, values, jobs);
    },
  };
}
