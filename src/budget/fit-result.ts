import type { ContentBlock } from '@modelcontextprotocol/server';
import { isForModel, READ_TOOL } from '../catalog/built-in-names.js';
import { Failure } from '../common/failure.js';
import { clip } from '../common/text.js';
import type { ToolCall } from '../invocation/call.js';
import { DID_RUN } from '../results/call-failures.js';
import type { JsonPayload } from '../results/payload.js';
import { textOfBlock, type ToolSuccess } from '../results/tool-success.js';
import { startAsLines } from './cut-text.js';
import { fitJson } from './fit-json.js';
import { fitText } from './fit-text.js';
import type { Fitted, Frame } from './fit.js';
import type { Sequel } from './write-notice.js';

const NO_SEQUEL = { ending: '' };

export function fitFailure(failure: Failure, budget: number): Failure {
  const frame = { budget, selection: {}, sequel: NO_SEQUEL, notices: [] };
  const { text, notice } = fitJson(JSON.stringify(failure.body), frame);
  return new Failure(JSON.parse(text), { notice });
}

/** Selects from a success, and shortens what is left. */
export async function fitSuccess(
  result: ToolSuccess,
  asked: ToolCall,
  budget: number,
): Promise<ToolSuccess> {
  const { selection = {} } = asked;
  const frame = { budget, selection, sequel: sequelOf(asked), notices: result.notices ?? [] };
  const { json, blocks } = result;
  const hasText = blocks.some((block) => textOfBlock(block) !== undefined);
  // Beside a text, `null` only satisfies an output schema.
  if (json && !(hasText && json.value === null)) return withJson(result, asked, frame);
  return hasText ? withText(result, frame) : withBytes(result, frame);
}

function sequelOf({ entry: tool, args }: ToolCall): Sequel {
  if (!tool.info.readOnlyHint) return { ending: DID_RUN };
  if (!isForModel(tool)) return NO_SEQUEL;
  const { name } = tool.info;
  return { call: Object.keys(args).length > 0 ? { name, arguments: args } : { name } };
}

const jsonOf = (text: string): JsonPayload => ({ kind: 'json', text, value: JSON.parse(text) });
const besideOf = ({ notice, next }: Fitted) => ({ notices: notice ? [notice] : [], next });

async function withJson(
  { json, blocks: all }: ToolSuccess,
  { entry: tool, selection }: ToolCall,
  frame: Frame,
): Promise<ToolSuccess> {
  const { blocks, budget, notices } = fitBlocks(all, json!.text.length, frame);
  const fitted = fitJson(json!.text, { ...frame, budget, notices });
  const payload = fitted.text === json!.text ? json! : jsonOf(fitted.text);
  const holds =
    fitted.text.length + fitted.notice.length <= budget &&
    (!fitted.isShortened || selection || !(await tool.signature.checkOutput?.(payload.value)));
  if (holds) return { json: payload, blocks, ...besideOf(fitted) };

  const { sequel } = frame;
  const ending = 'call' in sequel ? `Read it in parts with ${READ_TOOL}.` : sequel.ending;
  const message = `The result is over resultBudget (${frame.budget} characters), and no shorter one is valid. ${ending}`;
  throw Failure.of(413, 'result_too_large', message.trim());
}

/** The texts that follow the JSON get what it leaves of the budget, and at least a third. */
function fitBlocks(
  all: readonly ContentBlock[],
  jsonLength: number,
  { budget, notices, sequel }: Frame,
) {
  const length = all.reduce((sum, block) => sum + (textOfBlock(block)?.length ?? 0), 0);
  const said = notices.join(' ').length;
  if (length <= Math.max(budget / 3, budget - jsonLength - said))
    return { blocks: all, budget: budget - length, notices };

  const share = Math.floor(Math.max(budget / 3, 0.75 * budget - jsonLength - said));
  let left = share;
  const blocks = all.flatMap((block) => {
    const text = textOfBlock(block);
    if (text === undefined) return [block];
    const kept = startAsLines(text, left, false);
    left = kept === text ? left - text.length : 0;
    return kept === '' ? [] : [withTextOf(block, kept)];
  });
  // If the JSON is shortened too, its own notice has the ending.
  const ending = 'ending' in sequel && jsonLength <= budget - share ? sequel.ending : '';
  const cut = `The text is cut. ${ending}`.trim();
  return { blocks, budget: budget - share, notices: [cut, ...notices] };
}

const withTextOf = (block: ContentBlock, text: string): ContentBlock =>
  block.type === 'resource'
    ? { ...block, resource: { ...block.resource, text } }
    : ({ ...block, text } as ContentBlock);

/** Several texts are read as one, in the place of the first. */
function withText(result: ToolSuccess, frame: Frame): ToolSuccess {
  const texts = result.blocks.filter((block) => textOfBlock(block) !== undefined);
  const budget = frame.budget - (result.json?.text.length ?? 0);
  const whole = texts.map(textOfBlock).join('\n');
  const fitted = fitText(whole, result.isTable ?? false, { ...frame, budget });
  const blocks = result.blocks.flatMap((block) => {
    if (block === texts[0]) return [withTextOf(block, fitted.text)];
    return texts.includes(block) ? [] : [block];
  });
  return { json: result.json, blocks, isPage: true, ...besideOf(fitted) };
}

function withBytes(result: ToolSuccess, { selection, notices, budget }: Frame): ToolSuccess {
  const isSelected = Object.keys(selection).length > 0;
  const said = isSelected ? ['The result is a file, so it is given whole.', ...notices] : notices;
  return { ...result, notices: [clip(said.join(' '), budget)] };
}
