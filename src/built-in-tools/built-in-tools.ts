import type { Tool as ToolListing } from '@modelcontextprotocol/server';
import type { Caller } from '../authorization/caller.js';
import type { Grant } from '../authorization/grant.js';
import { Failure } from '../common/failure.js';
import type { Resolution } from '../invocation/built-in-tool.interface.js';
import type { Arguments } from '../invocation/call.js';
import type { Server } from '../invocation/server.interface.js';
import { LEVELS_ABOVE_ARGUMENTS, nestsDeeper } from '../json/scanner.js';
import { callsAnother } from './named-tool.js';

export const builtInListings = (server: Server, grant: Grant): ToolListing[] =>
  [...server.builtInTools.values()].flatMap((tool) => tool.listingFor(server, grant) ?? []);

/** The transport's depth check cannot see inside arguments that were sent as JSON text. */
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
  const builtIn = server.builtInTools.get(name);
  if (!builtIn) return { call: { kind: 'tool', name, args } };
  try {
    if (callsAnother(name)) refuseDeepText(args.arguments, server.settings.limits.maxDepth);
    return builtIn.resolve(server, caller, args);
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    return { answer: async () => error };
  }
}
