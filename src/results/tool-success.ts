import type { CallToolResult, ContentBlock } from '@modelcontextprotocol/server';
import type { Tool } from '../catalog/catalog.interface.js';
import type { ReadCall, Selection } from './budget/selection.interface.js';
import { withExactNumbers } from './exact-numbers.js';
import { Failure } from './failure.js';
import type { JsonPayload } from './payload.js';
import { quoteJson } from './quote-json.js';

/** A tool's success: JSON and the blocks after it, or blocks alone. */
export interface ToolSuccess {
  readonly json?: JsonPayload;
  readonly blocks: readonly ContentBlock[];
  /** Sentences for the agent, which it gets as one notice. */
  readonly notices?: readonly string[];
  /** The call that continues a shortened result. */
  readonly next?: ReadCall | undefined;
  /** Its text is CSV. */
  readonly isTable?: boolean;
  /** Its text is a part of the whole, which is structured content too, so that `next` has a place. */
  readonly isPage?: boolean;
}

/** The call that a result answers. */
export interface Asked {
  readonly tool: Tool;
  readonly args: Readonly<Record<string, unknown>>;
  /** Given for a call through a built-in tool, which has no output schema. */
  readonly selection: Selection | undefined;
}

/** What counts against the budget. Images and other bytes do not. */
export function textOfBlock(block: ContentBlock): string | undefined {
  if (block.type === 'text') return block.text;
  return block.type === 'resource' && 'text' in block.resource ? block.resource.text : undefined;
}

export function withNotices(result: ToolSuccess, notices: readonly string[] = []): ToolSuccess {
  if (notices.length === 0) return result;
  return { ...result, notices: [...(result.notices ?? []), ...notices] };
}

const textBlock = (text: string): ContentBlock => ({ type: 'text', text });

function contentOf({ json, blocks, notices }: ToolSuccess): ContentBlock[] {
  const notice = notices?.join(' ');
  return [
    ...(json ? [textBlock(json.text)] : []),
    ...blocks,
    ...(notice ? [textBlock(notice)] : []),
  ];
}

/** Hosts show the model either the blocks or the structured content, so the notice is in both. */
function besideResult({ notices, next }: ToolSuccess): object | undefined {
  const notice = notices?.join(' ');
  return notice ? { notice, ...(next && { next }) } : undefined;
}

export function toCallToolResult(result: ToolSuccess | Failure): CallToolResult {
  if (result instanceof Failure) {
    const texts = [JSON.stringify(result.body), ...(result.notice ? [result.notice] : [])];
    return { content: texts.map(textBlock), isError: true };
  }
  const { json, blocks, isPage } = result;
  const content = contentOf(result);
  if (!json && !(isPage && blocks.length === 1)) return { content };
  const value = json ? withExactNumbers(json) : textOfBlock(blocks[0]!);
  return { content, structuredContent: { result: value, ...besideResult(result) } };
}

const BEFORE_TEXT = Buffer.from('"content":[{"type":"text","text":');

/** The members of `toCallToolResult` as pieces of JSON, with the app's own JSON spliced in as it is. */
export function writeCallToolResult(result: ToolSuccess | Failure): Buffer[] {
  if (result instanceof Failure || !result.json)
    return [Buffer.from(JSON.stringify(toCallToolResult(result)).slice(1, -1))];
  const json = result.json.bytes ?? Buffer.from(result.json.text);
  const [, ...others] = contentOf(result);
  const blocks = others.map((block) => `,${JSON.stringify(block)}`).join('');
  const beside = besideResult(result);
  return [
    BEFORE_TEXT,
    quoteJson(json),
    Buffer.from(`}${blocks}],"structuredContent":{"result":`),
    json,
    Buffer.from(beside ? `,${JSON.stringify(beside).slice(1)}` : '}'),
  ];
}
