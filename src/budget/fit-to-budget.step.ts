import { Logger } from '@nestjs/common';
import { isForModel } from '../catalog/built-in-names.js';
import type { Tool } from '../catalog/catalog.interface.js';
import { Failure } from '../common/failure.js';
import type { NextStep, Step, ToolCall } from '../invocation/call.js';
import { resolveBudget, type Settings } from '../options/settings.js';
import { getBlockText, withNotices, type ToolSuccess } from '../results/tool-success.js';

/** At about this length, hosts cut a result or replace it with an error. */
const LONG_RESULT = 40_000;
const INDENTATION = /\n|": /;

/** Most results pass as they are, so the code that shortens one is loaded on first use. */
const loadFitting = () => import('./fit-result.js');

/**
 * A tool's budget: `undefined` if the app set none. By default, a tool for app views only has none.
 */
export function findBudget(tool: Tool, settings: Settings): number | false | undefined {
  return resolveBudget(tool.options.resultBudget) ?? (isForModel(tool) && settings.resultBudget);
}

/** Selects the part of a result that the agent asked for, and shortens it to `resultBudget`. */
export class FitToBudget implements Step {
  readonly role = 'presentation';
  private readonly warnedTools = new Set<Tool>();

  appliesTo(): boolean {
    return true;
  }

  async run(call: ToolCall, next: NextStep): Promise<ToolSuccess> {
    const budget = findBudget(call.entry, call.server.settings);
    try {
      const result = await next(call);
      if (budget === undefined) this.warnOnceIfLong(call.entry, result);
      if (!needsFitting(result, call, budget)) return result;
      const { headers, source, download } = result;
      const room = download?.budget ?? (budget || Infinity);
      const fitted = await (await loadFitting()).fitSuccess(result, call, room);
      return { ...withNotices(fitted, download && [download.notice]), headers, source };
    } catch (error) {
      if (!budget || !isTooLong(error, budget)) throw error;
      throw (await loadFitting()).fitFailure(error, budget);
    }
  }

  private warnOnceIfLong(tool: Tool, result: ToolSuccess): void {
    // Bytes are counted first, since counting characters would decode every result.
    if (this.warnedTools.has(tool) || (result.json?.bytes?.length ?? Infinity) <= LONG_RESULT)
      return;
    const length = countCharacters(result);
    if (length <= LONG_RESULT) return;
    this.warnedTools.add(tool);
    new Logger('McpModule').warn(
      `MCP tool ${tool.info.name} (${tool.label}): it gave a result of ${length} characters, which hosts cut blindly or refuse. Set \`resultBudget: true\` on the module, or \`resultBudget: false\` on this tool to keep it whole.`,
    );
  }
}

function needsFitting(
  result: ToolSuccess,
  { selection }: ToolCall,
  budget: number | false | undefined,
): boolean {
  if (result.protocolResult) return false;
  if (result.download || (selection && Object.keys(selection).length > 0)) return true;
  if (!budget) return false;
  return countCharacters(result) > budget || INDENTATION.test(result.json?.text ?? '');
}

export function countCharacters({ json, blocks, notices }: ToolSuccess): number {
  let length = (json?.text.length ?? 0) + (notices?.join(' ').length ?? 0);
  for (const block of blocks) length += getBlockText(block)?.length ?? 0;
  return length;
}

/** A failure with status 428 tells the agent what to do first, such as at which URL, so it stays whole. */
const isTooLong = (error: unknown, budget: number): error is Failure =>
  error instanceof Failure &&
  !error.refusal &&
  error.status !== 428 &&
  JSON.stringify(error.body).length > budget;
