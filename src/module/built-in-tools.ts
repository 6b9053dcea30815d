// The tools that the library can add to a server, with the whole jobs that each one offers.

import { createCallReadTool } from '../built-in-tools/call-read.tool.js';
import { createCallWriteTool } from '../built-in-tools/call-write.tool.js';
import { searchTool } from '../built-in-tools/search/search.tool.js';
import { eachArgument } from '../each/each.argument.js';
import { editArgument } from '../edit/edit.argument.js';
import type { FeatureParts } from '../invocation/feature.interface.js';
import type { Server } from '../invocation/server.interface.js';
import { allArgument } from '../paging/all.argument.js';

/** Gives those that the server's catalog names. */
export async function loadBuiltInTools({
  catalog,
  settings,
}: FeatureParts): Promise<Server['builtInTools']> {
  const tools = [
    searchTool,
    createCallReadTool({ all: allArgument }),
    createCallWriteTool({ each: eachArgument, edit: editArgument }),
  ];
  if (settings.scripts) {
    const { createRunScriptTool } = await import('../scripts/run-script.tool.js');
    tools.push(createRunScriptTool(settings.scripts));
  }
  const used = tools.filter(({ name }) => catalog.builtIns.has(name));
  return new Map(used.map((tool) => [tool.name, tool]));
}
