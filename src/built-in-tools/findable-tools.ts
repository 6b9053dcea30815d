import type { Tool as ToolListing } from '@modelcontextprotocol/server';
import type { Grant } from '../authorization/grant.js';
import { isForModel } from '../catalog/built-in-names.js';
import type { Catalog, Tool } from '../catalog/catalog.interface.js';

/** The tools that the built-in ones may show and call. `grant.check` must have run for all. */
export const findableTools = ({ tools }: Catalog, grant: Grant): Tool[] =>
  [...tools.values()].filter((tool) => grant.allows(tool) && isForModel(tool));

/** A built-in tool has `openWorldHint` if any of the tools that it can call has it. */
export function inheritOpenWorldHint(tools: readonly Tool[], listing: ToolListing): ToolListing {
  const openWorldHint = tools.some(({ info }) => info.openWorldHint);
  return { ...listing, annotations: { ...listing.annotations, openWorldHint } };
}
