import type { CallToolResult, ContentBlock } from '@modelcontextprotocol/server';
import { Failure } from '../common/failure.js';
import type { AppResponse } from '../dispatch/collect-response.js';
import { parseKeepingDigits } from '../json/exact-numbers.js';
import { quoteJson, maxQuotedLength } from '../json/quote-json.js';
import type { JsonPayload, Payload } from './payload.js';
import type { ResponseHeaders } from './response-headers.js';
import type { ReadCall } from './selection.interface.js';

/** The most UTF-8 bytes that one UTF-16 unit of a string takes. */
const MAX_BYTES_PER_CHARACTER = 3;

/** A tool's success: JSON and the blocks after it, or blocks alone. */
export interface ToolSuccess {
  readonly json?: JsonPayload;
  readonly blocks: readonly ContentBlock[];
  /** Sentences for the agent, which are joined into one notice. */
  readonly notices?: readonly string[] | undefined;
  /** The response headers that are useful to the agent. They are also repeated in a notice. */
  readonly headers?: ResponseHeaders | undefined;
  /** The call that continues a shortened result. */
  readonly next?: ReadCall | undefined;
  /** The app answered with no content. Its one block only says that the call is done. */
  readonly isEmpty?: boolean;
  /** Its text is CSV. */
  readonly isTable?: boolean;
  /**
   * Its text is one page of a longer one. It is also sent as structured content, to carry `next`.
   */
  readonly isPage?: boolean;
  /** Set when the whole result is at a URL. The notice gives the URL, so it is never shortened. */
  readonly download?: { readonly notice: string; readonly budget: number };
  /** What the app answered, before anything was selected or shortened. The agent never sees it. */
  readonly source?: ResultSource | undefined;
  /**
   * If set, this is sent instead of the fields above, for a result that a protocol extension
   * defines.
   */
  readonly protocolResult?: CallToolResult;
}

export interface ResultSource {
  readonly response: AppResponse;
  readonly fileName: string | undefined;
  /** With nothing hidden or redacted. */
  readonly payload: Payload;
  readonly headers: ResponseHeaders;
}

/** The app's unmasked response as a value, for the functions in a tool's options. */
export function readOwnValue({ payload }: ResultSource): unknown {
  if (payload.kind === 'json') return parseKeepingDigits(payload.text);
  return payload.kind === 'text' ? payload.text : undefined;
}

/**
 * The text of a block, which is what counts against the budget. Images and other bytes have none.
 */
export function getBlockText(block: ContentBlock): string | undefined {
  if (block.type === 'text') return block.text;
  return block.type === 'resource' && 'text' in block.resource ? block.resource.text : undefined;
}

export function withNotices(result: ToolSuccess, notices: readonly string[] = []): ToolSuccess {
  if (notices.length === 0) return result;
  return { ...result, notices: [...(result.notices ?? []), ...notices] };
}

const textBlock = (text: string): ContentBlock => ({ type: 'text', text });

function blocksAfterJson({ blocks, notices }: ToolSuccess): readonly ContentBlock[] {
  const notice = notices?.join(' ');
  return notice ? [...blocks, textBlock(notice)] : blocks;
}

/** Hosts show the model either the blocks or the structured content, so the notice is in both. */
function besideResult({ notices, next, headers }: ToolSuccess): object | undefined {
  const notice = notices?.join(' ');
  return notice ? { notice, ...(next && { next }), ...(headers && { headers }) } : undefined;
}

export function toCallToolResult(result: ToolSuccess | Failure): CallToolResult {
  if (result instanceof Failure) {
    const texts = [JSON.stringify(result.body), ...(result.notice ? [result.notice] : [])];
    return { content: texts.map(textBlock), isError: true };
  }
  const { json, blocks, isPage, headers, source, protocolResult } = result;
  if (protocolResult) return protocolResult;
  const content = [...(json ? [textBlock(json.text)] : []), ...blocksAfterJson(result)];
  const isOneText = blocks.slice(1).every(({ type }) => type === 'resource_link');
  const text = (isPage || headers) && isOneText && blocks[0] ? getBlockText(blocks[0]) : undefined;
  if (!json && text === undefined) return { content };
  const isEmpty = source?.payload.kind === 'empty' && !isPage;
  const value = json ? parseKeepingDigits(json.text) : isEmpty ? null : text;
  return { content, structuredContent: { result: value, ...besideResult(result) } };
}

/**
 * Writes the members of `toCallToolResult(result)` as JSON between `before` and `after`, copying
 * the app's JSON in without parsing it. It uses one buffer, as allocating a large one is expensive.
 */
export function writeCallToolResult(
  before: string,
  result: ToolSuccess | Failure,
  after: string,
): Buffer {
  if (result instanceof Failure || !result.json)
    return Buffer.from(before + JSON.stringify(toCallToolResult(result)).slice(1, -1) + after);
  const json = result.json.bytes ?? Buffer.from(result.json.text);
  const blocks = blocksAfterJson(result).map((block) => `,${JSON.stringify(block)}`);
  const beside = besideResult(result);
  const head = `${before}"content":[{"type":"text","text":`;
  const middle = `}${blocks.join('')}],"structuredContent":{"result":`;
  const tail = (beside ? `,${JSON.stringify(beside).slice(1)}` : '}') + after;

  const textBytes = (head.length + middle.length + tail.length) * MAX_BYTES_PER_CHARACTER;
  const target = Buffer.allocUnsafe(textBytes + maxQuotedLength(json) + json.length);
  let end = quoteJson(json, target, target.write(head));
  end += target.write(middle, end);
  end += json.copy(target, end);
  end += target.write(tail, end);
  return target.subarray(0, end);
}
