import type { ContentBlock } from '@modelcontextprotocol/server';
import { isForModel, READ_TOOL } from '../catalog/built-in-names.js';
import type { Tool } from '../catalog/catalog.interface.js';
import { Failure } from '../common/failure.js';
import { clip } from '../common/text.js';
import type { ToolCall } from '../invocation/call.js';
import { readJson } from '../json/json-part.js';
import { DID_RUN } from '../results/call-failures.js';
import { jsonPayloadOfText, type JsonPayload } from '../results/payload.js';
import { getBlockText, type ToolSuccess } from '../results/tool-success.js';
import { createValidatorFactory, type JsonValidator } from '../schema/json/json-validator.js';
import { cutText, looksLikeCsv } from './cut-text.js';
import { listNames, quoteShort } from './describe-part.js';
import { findPagingHeader } from './envelope-context.js';
import { fitJson } from './fit-json.js';
import { fitText } from './fit-text.js';
import type { FitContext, Fitted } from './fit.js';
import { pickFields } from './pick-fields.js';
import type { Continuation } from './write-notice.js';

const NO_CONTINUATION = { ending: '' };

export function fitFailure(failure: Failure, budget: number): Failure {
  const context = { budget, selection: {}, continuation: NO_CONTINUATION };
  const notices = failure.notice ? [failure.notice] : [];
  const { text, notice } = fitJson(JSON.stringify(failure.body), { ...context, notices });
  return new Failure(JSON.parse(text), { notice });
}

/** Selects from a success, and shortens what is left. */
export async function fitSuccess(
  result: ToolSuccess,
  call: ToolCall,
  budget: number,
): Promise<ToolSuccess> {
  const { json, blocks, notices = [] } = result;
  const context = {
    budget,
    continuation: chooseContinuation(call),
    pagingHeader: findPagingHeader(result.headers),
    ...chooseSelection(call, json, notices),
  };
  const hasText = blocks.some((block) => getBlockText(block) !== undefined);
  // Next to a text, a JSON `null` is there only to satisfy an output schema.
  if (json && !(hasText && json.value === null)) return withJson(result, call, context);
  return hasText ? withText(result, context) : withBytes(result, context);
}

/**
 * If a write's `fields` match nothing, return its whole result, since it cannot be called again.
 */
function chooseSelection(
  { entry, selection = {} }: ToolCall,
  json: JsonPayload | undefined,
  notices: readonly string[],
): Pick<FitContext, 'selection' | 'notices'> {
  const { fields = [] } = selection;
  if (entry.info.readOnlyHint || !json || fields.length === 0) return { selection, notices };
  const { unmatched } = pickFields(readJson(json.text), fields);
  if (unmatched.length === 0) return { selection, notices };
  const notice = `No field matches ${listNames(unmatched.map(quoteShort))}, so this is the whole result.`;
  return { selection: {}, notices: [notice, ...notices] };
}

function chooseContinuation({ entry: tool, args, selection }: ToolCall): Continuation {
  if (!tool.info.readOnlyHint) return { ending: DID_RUN };
  if (!isForModel(tool)) return NO_CONTINUATION;
  const { name } = tool.info;
  const given = Object.keys(args).length > 0 && { arguments: args };
  return { call: { name, ...given, ...(selection?.all && { all: true }) } };
}

const toNoticeAndNext = ({ notice, next }: Fitted) => ({ notices: notice ? [notice] : [], next });

async function withJson(
  { json, blocks: all }: ToolSuccess,
  { entry: tool, selection }: ToolCall,
  context: FitContext,
): Promise<ToolSuccess> {
  const { blocks, budget, notices } = fitBlocks(all, json!.text.length, context);
  const fitted = fitJson(json!.text, { ...context, budget, notices });
  const payload = fitted.text === json!.text ? json! : jsonPayloadOfText(fitted.text);
  const holds =
    fitted.text.length + fitted.notice.length <= budget &&
    (!fitted.isShortened || selection || (await fitsOutputSchema(tool, payload)));
  if (holds) return { json: payload, blocks, ...toNoticeAndNext(fitted) };

  const { continuation } = context;
  const ending =
    'call' in continuation ? `Read it in parts with ${READ_TOOL}.` : continuation.ending;
  const message = `The result is over resultBudget (${context.budget} characters), and no shorter one is valid. ${ending}`;
  throw Failure.of(413, 'result_too_large', message.trim());
}

const validators = new WeakMap<Tool, JsonValidator>();

/** Clients refuse a result that does not fit the published schema, shortened or not. */
async function fitsOutputSchema(tool: Tool, { value }: JsonPayload): Promise<boolean> {
  const { outputSchema } = tool.info;
  if (!outputSchema) return true;
  if (!validators.has(tool))
    validators.set(
      tool,
      createValidatorFactory()(() => outputSchema, 'first'),
    );
  return (await validators.get(tool)!({ result: value })).length === 0;
}

/** Fits the text blocks that follow the JSON. They get what it leaves, and at least a third. */
function fitBlocks(
  all: readonly ContentBlock[],
  jsonLength: number,
  { budget, notices, continuation }: FitContext,
) {
  const length = all.reduce((sum, block) => sum + (getBlockText(block)?.length ?? 0), 0);
  const said = notices.join(' ').length;
  if (length <= Math.max(budget / 3, budget - jsonLength - said))
    return { blocks: all, budget: budget - length, notices };

  const share = Math.floor(Math.max(budget / 3, 0.75 * budget - jsonLength - said));
  let left = share;
  const blocks = all.flatMap((block) => {
    const text = getBlockText(block);
    if (text === undefined) return [block];
    const { text: shown, kept } = cutText(text, left, false);
    left = kept === text.length ? left - kept : 0;
    return kept === 0 ? [] : [replaceText(block, shown)];
  });
  // If the JSON is shortened too, its own notice already has this ending.
  const ending =
    'ending' in continuation && jsonLength <= budget - share ? continuation.ending : '';
  const cut = `The text is cut. ${ending}`.trim();
  return { blocks, budget: budget - share, notices: [cut, ...notices] };
}

const replaceText = (block: ContentBlock, text: string): ContentBlock =>
  block.type === 'resource'
    ? { ...block, resource: { ...block.resource, text } }
    : ({ ...block, text } as ContentBlock);

/** Joins all text blocks into one, which takes the place of the first. */
function withText(result: ToolSuccess, context: FitContext): ToolSuccess {
  const texts = result.blocks.filter((block) => getBlockText(block) !== undefined);
  const budget = context.budget - (result.json?.text.length ?? 0);
  const whole = texts.map(getBlockText).join('\n');
  const fitted = fitText(whole, result.isTable || looksLikeCsv(whole), { ...context, budget });
  const blocks = result.blocks.flatMap((block) => {
    if (block === texts[0]) return [replaceText(block, fitted.text)];
    return texts.includes(block) ? [] : [block];
  });
  return { json: result.json, blocks, isPage: true, ...toNoticeAndNext(fitted) };
}

function withBytes(result: ToolSuccess, { selection, notices, budget }: FitContext): ToolSuccess {
  const isSelected = Object.keys(selection).length > 0;
  const said = isSelected ? ['The result is a file, so it is given whole.', ...notices] : notices;
  return { ...result, notices: [clip(said.join(' '), budget)] };
}
