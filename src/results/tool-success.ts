import type { CallToolResult, ContentBlock } from '@modelcontextprotocol/server';
import type { ReadCall } from './budget/selection.interface.js';
import { Failure } from './failure.js';
import type { JsonPayload } from './payload.js';

/** A tool's success: JSON and the blocks after it, or blocks alone. */
export interface ToolSuccess {
  readonly json?: JsonPayload;
  readonly blocks: readonly ContentBlock[];
  /** Sentences for the agent, which it gets as one notice. */
  readonly notices?: readonly string[];
  /** The call that continues a shortened result. */
  readonly next?: ReadCall | undefined;
}

export function withNotices(result: ToolSuccess, notices: readonly string[] = []): ToolSuccess {
  if (notices.length === 0) return result;
  return { ...result, notices: [...(result.notices ?? []), ...notices] };
}

export function toCallToolResult(result: ToolSuccess | Failure): CallToolResult {
  if (result instanceof Failure) {
    return { content: [{ type: 'text', text: JSON.stringify(result.body) }], isError: true };
  }
  const { json, blocks, notices, next } = result;
  const notice = notices?.join(' ');
  const content: ContentBlock[] = [...blocks];
  if (notice) content.push({ type: 'text', text: notice });
  if (!json) return { content };
  return {
    content: [{ type: 'text', text: json.text }, ...content],
    // Hosts show the model only one of the two, so the notice is in both.
    structuredContent: { result: json.value, ...(notice && { notice }), ...(next && { next }) },
  };
}

/** The members of `toCallToolResult` as JSON text, with the app's own JSON spliced in as it is. */
export function writeCallToolResult(result: ToolSuccess | Failure): string {
  if (result instanceof Failure || !result.json)
    return JSON.stringify(toCallToolResult(result)).slice(1, -1);
  const { content, structuredContent } = toCallToolResult(result);
  const { notice, next } = structuredContent as { notice?: string; next?: ReadCall };
  const beside = notice ? `,${JSON.stringify({ notice, next }).slice(1, -1)}` : '';
  return `"content":${JSON.stringify(content)},"structuredContent":{"result":${result.json.text}${beside}}`;
}
