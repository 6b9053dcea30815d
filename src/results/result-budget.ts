import { Logger } from '@nestjs/common';
import { isForModel } from '../catalog/built-in-names.js';
import type { Tool } from '../catalog/catalog.interface.js';
import { DEFAULT_BUDGET, type Settings } from '../options/settings.js';
import { Failure } from './failure.js';
import { textOfBlock, type Asked, type ToolSuccess } from './tool-success.js';

/** From about here on, hosts cut a result or replace it with an error. */
const LONG_RESULT = 40_000;
const INDENTATION = /\n|": /;

/** `undefined` when the app has not chosen. An app view's own tool costs the model nothing. */
export function budgetOf(tool: Tool, settings: Settings): number | false | undefined {
  const option = tool.options.resultBudget ?? (isForModel(tool) && settings.resultBudget);
  return option === true ? DEFAULT_BUDGET : option;
}

function lengthOf({ json, blocks, notices }: ToolSuccess): number {
  let length = (json?.text.length ?? 0) + (notices?.join(' ').length ?? 0);
  for (const block of blocks) length += textOfBlock(block)?.length ?? 0;
  return length;
}

/** The last step of a tool's call. Most results pass as they are, and load nothing. */
export function withinBudget(
  result: ToolSuccess | Failure,
  asked: Asked,
  settings: Settings,
): ToolSuccess | Failure | Promise<ToolSuccess | Failure> {
  const { tool, selection } = asked;
  const budget = budgetOf(tool, settings);
  const load = () => import('./budget/fit-result.js');
  if (result instanceof Failure) {
    if (!budget || JSON.stringify(result.body).length <= budget) return result;
    return load().then(({ fitFailure }) => fitFailure(result, budget));
  }
  if (budget === undefined) warnOnceIfLong(tool, result);
  const isToFit =
    budget && (lengthOf(result) > budget || INDENTATION.test(result.json?.text ?? ''));
  if (!isToFit && !(selection && Object.keys(selection).length > 0)) return result;
  return load().then(({ fitSuccess }) => fitSuccess(result, asked, budget || Infinity));
}

function warnOnceIfLong(tool: Tool, result: ToolSuccess): void {
  if (tool.hasGivenLongResult) return;
  const length = lengthOf(result);
  if (length <= LONG_RESULT) return;
  tool.hasGivenLongResult = true;
  new Logger('McpModule').warn(
    `MCP tool ${tool.info.name} (${tool.label}): it gave a result of ${length} characters, which hosts cut blindly or refuse. Set \`resultBudget: true\` on the module, or \`resultBudget: false\` on this tool to keep it whole.`,
  );
}
