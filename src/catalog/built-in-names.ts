import type { Settings } from '../options/settings.js';
import { listViewUris, readVisibility } from './app-views.js';
import type { Tool } from './catalog.interface.js';

export const SEARCH_TOOL = 'search_tools';
export const READ_TOOL = 'call_read_tool';
export const WRITE_TOOL = 'call_write_tool';
export const SCRIPT_TOOL = 'run_script';
/** The tools that `search` adds. No route gets one of these as its default name. */
export const BUILT_IN_NAMES: readonly string[] = [SEARCH_TOOL, READ_TOOL, WRITE_TOOL];

/** The built-in tools of a server, each with the option that adds it. */
export function listBuiltInNames(settings: Settings, tools: readonly Tool[]): Map<string, string> {
  const names = new Map<string, string>();
  if (settings.search) for (const name of BUILT_IN_NAMES) names.set(name, 'search');
  else if (settings.resultBudget || tools.some(({ options }) => options.resultBudget))
    names.set(READ_TOOL, 'resultBudget');
  if (settings.scripts) names.set(SCRIPT_TOOL, 'scripts');
  return names;
}

export const listPinnedNames = ({ search }: Settings): readonly string[] =>
  (typeof search === 'object' && search.pinned) || [];

/**
 * Whether a tool is in `tools/list`. One with an app view always is, as hosts look for views there.
 */
export function isListed({ info, options: { meta } }: Tool, settings: Settings): boolean {
  if (!settings.search || listPinnedNames(settings).includes(info.name)) return true;
  return listViewUris(meta).length > 0;
}

/** False for a tool that only an app view may call. Hosts hide such a tool from the model. */
export const isForModel = ({ options }: Tool): boolean =>
  readVisibility(options.meta)?.includes('model') ?? true;
