import type { Tool as ToolListing } from '@modelcontextprotocol/server';
import type { Caller } from '../authorization/caller.js';
import type { Grant } from '../authorization/grant.js';
import { Failure } from '../common/failure.js';
import type { Arguments } from '../invocation/call.js';
import type { Server } from '../invocation/server.interface.js';
import { LEVELS_ABOVE_ARGUMENTS, nestsDeeper } from '../json/scanner.js';
import type { BuiltInTool, Resolution } from './built-in-tool.interface.js';
import { callReadTool } from './call-read.tool.js';
import { callWriteTool } from './call-write.tool.js';
import { callsAnother } from './named-tool.js';
import { searchTool } from './search/search.tool.js';

/** The catalog says which of them a server has. */
const BUILT_IN_TOOLS: readonly BuiltInTool[] = [searchTool, callReadTool, callWriteTool];

const builtInNamed = ({ catalog }: Server, name: string): BuiltInTool | undefined =>
  catalog.builtIns.has(name) ? BUILT_IN_TOOLS.find((tool) => tool.name === name) : undefined;

export const builtInListings = (server: Server, grant: Grant): ToolListing[] =>
  BUILT_IN_TOOLS.filter(({ name }) => server.catalog.builtIns.has(name)).flatMap(
    (tool) => tool.listingFor(server, grant) ?? [],
  );

/** To the transport, arguments that came as JSON text were one level deep. */
function refuseDeepText(sent: unknown, maxDepth: number): void {
  if (typeof sent !== 'string' || !nestsDeeper(sent, maxDepth - LEVELS_ABOVE_ARGUMENTS)) return;
  throw Failure.invalidArguments([`"arguments" nests deeper than limits.maxDepth (${maxDepth}).`]);
}

/** Every `tools/call` starts here. Nothing has run when it returns. */
export function resolveToolCall(
  server: Server,
  caller: Caller,
  name: string,
  args: Arguments,
): Resolution {
  const builtIn = builtInNamed(server, name);
  if (!builtIn) return { call: { kind: 'tool', name, args } };
  try {
    if (callsAnother(name)) refuseDeepText(args.arguments, server.settings.limits.maxDepth);
    return builtIn.resolve(server, caller, args);
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    return { answer: async () => error };
  }
}
