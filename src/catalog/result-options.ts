import type { Tool as ToolListing } from '@modelcontextprotocol/server';
import { deepFreeze } from '../common/objects.js';
import type { McpJsonSchema } from '../interfaces/schema.interface.js';
import type { McpToolOptions } from '../interfaces/tool-options.interface.js';
import { documentedResponseHeaders } from '../nest/swagger.js';
import type { Settings } from '../options/settings.js';
import { maskSchema } from '../secrets/mask-schema.js';
import { createMasking, Masking } from '../secrets/masking.js';
import type { Entry, Tool } from './catalog.interface.js';

const NO_HEADERS: ReadonlySet<string> = new Set();

/** An entry's rules until `applyResultOptions` sets the real ones. */
export const DEFAULT_RESULT_RULES = {
  masking: new Masking([], [], true),
  responseHeaders: NO_HEADERS,
};

/** Gives each entry the rules for its results, from its own options and the module's. */
export function applyResultOptions(entries: readonly Entry[], settings: Settings): Entry[] {
  // Pass on ETags only if some tool takes `If-Match`, so that the agent can send them back.
  const takesIfMatch = entries.some(({ options }) =>
    (options as McpToolOptions).headers?.some((name) => name.toLowerCase() === 'if-match'),
  );
  const sharedHeaders = [...(settings.responseHeaders ?? []), ...(takesIfMatch ? ['etag'] : [])];

  return entries.map((entry) => {
    const options: McpToolOptions = entry.options;
    const { type, methodName } = entry.target.route;
    const headers = [
      ...sharedHeaders,
      ...(options.responseHeaders ?? []),
      ...documentedResponseHeaders(type, methodName),
    ].map((name) => name.toLowerCase());
    const ruled = Object.assign(entry, {
      masking: createMasking(settings, options, entry.info.kind === 'route'),
      responseHeaders: headers.length > 0 ? new Set(headers) : NO_HEADERS,
    });
    return entry.kind === 'tool' ? withMaskedSchema(ruled as Entry as Tool) : ruled;
  });
}

/** Clients check a result against the published schema, so it must allow for what is hidden. */
function withMaskedSchema(tool: Tool): Tool {
  const own = tool.info.outputSchema as { properties: { result: McpJsonSchema } } | undefined;
  if (!own) return tool;
  const outputSchema = {
    ...own,
    properties: { result: maskSchema(own.properties.result, tool.masking) },
  };
  return {
    ...tool,
    info: deepFreeze({ ...tool.info, outputSchema }),
    listing: { ...tool.listing, outputSchema } as ToolListing,
  };
}
