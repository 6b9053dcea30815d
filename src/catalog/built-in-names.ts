import { isRecord } from '../common/is-record.js';
import type { Settings } from '../options/settings.js';
import type { Tool } from './catalog.interface.js';

export const READ_TOOL = 'call_read_tool';

/** The built-in tools of a server, each with the option that adds it. */
export function builtInNamesOf(settings: Settings, tools: readonly Tool[]): Map<string, string> {
  const hasBudget = settings.resultBudget || tools.some(({ options }) => options.resultBudget);
  return new Map(hasBudget ? [[READ_TOOL, 'resultBudget']] : []);
}

/** False for a tool that only an app view may call, which hosts keep from the model. */
export function isForModel({ options: { meta } }: Tool): boolean {
  const visibility = isRecord(meta?.ui) && meta.ui.visibility;
  return !Array.isArray(visibility) || visibility.includes('model');
}
