import { READ_TOOL, SEARCH_TOOL, WRITE_TOOL } from '../catalog/built-in-names.js';
import type { BuiltInTool } from './built-in-tool.interface.js';
import { CALL_PARAMETERS, callAnother, OWN_ARGUMENTS_HINT } from './call-another.js';
import { findableTools, withOpenWorldOf } from './findable-tools.js';
import { inputSchemaOf, readArguments } from './read-arguments.js';

const LISTING = {
  name: WRITE_TOOL,
  title: 'Call a tool that changes data',
  description: `Calls a tool from ${SEARCH_TOOL} that may create, change or delete data. For one with readOnlyHint, use ${READ_TOOL}.`,
  inputSchema: inputSchemaOf(CALL_PARAMETERS),
  annotations: {
    readOnlyHint: false,
    destructiveHint: true,
    idempotentHint: false,
  },
};

export const callWriteTool: BuiltInTool = {
  name: WRITE_TOOL,
  listingFor({ catalog }, grant) {
    const writing = findableTools(catalog, grant).filter(({ info }) => !info.readOnlyHint);
    return writing.length > 0 ? withOpenWorldOf(writing, LISTING) : undefined;
  },
  resolve(server, caller, args) {
    const { name, ...rest } = readArguments(CALL_PARAMETERS, args, OWN_ARGUMENTS_HINT);
    // A read-only tool passes too: a refusal would protect nothing, and cost the agent a turn.
    return callAnother(server, caller, { name: name!, ...rest }, () => undefined);
  },
};
