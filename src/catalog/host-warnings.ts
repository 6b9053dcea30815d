import type { Settings } from '../options/settings.js';
import type { Tool } from './catalog.interface.js';

const LONG_NAME = 40;
const LONG_DESCRIPTION = 2048;
const MANY_TOOLS = 40;

/** What works, but not with every host. */
export function toolWarnings({ info, signature, options }: Tool, settings: Settings): string[] {
  return [
    ...signature.warnings,
    info.name.length > LONG_NAME &&
      `its name has more than ${LONG_NAME} characters, and hosts add the server's name to it. Give it a shorter \`name\`.`,
    (info.description?.length ?? 0) > LONG_DESCRIPTION &&
      `its description has more than ${LONG_DESCRIPTION} characters, where some hosts cut it. Shorten it.`,
    Boolean(options.confirm) &&
      !settings.sessions &&
      'it has `confirm`, and 2025-era HTTP clients cannot be asked without an MCP session. Set `sessions: true`.',
  ].filter((warning) => warning !== false);
}

export function serverWarnings(toolCount: number, { id }: Settings): string[] {
  if (toolCount <= MANY_TOOLS) return [];
  return [
    `The MCP server "${id}" has ${toolCount} tools, and hosts cap the tools of all their servers together (Cursor at 80, VS Code at 128). List fewer per caller in the authorizer, or split the server.`,
  ];
}
