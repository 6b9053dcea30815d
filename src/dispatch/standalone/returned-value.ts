import type { PromptMessage } from '@modelcontextprotocol/server';
import { isRecord } from '../../common/objects.js';
import type { McpResourcePart } from '../../interfaces/entry-options.interface.js';
import { getResultParts } from '../../interfaces/mcp-result.js';

export type ResourcePart = Exclude<McpResourcePart, string>;

/** Normalises a resource handler's return value to a list. `undefined` means not found. */
export function toResourceParts(value: unknown): ResourcePart[] | undefined {
  if (value === null || value === undefined) return undefined;
  return [value].flat().map((part: unknown) => {
    if (typeof part === 'string') return { text: part };
    const forms = isRecord(part) ? ['text', 'json', 'blob'].filter((key) => key in part) : [];
    if (
      forms.length === 1 &&
      (forms[0] !== 'text' || typeof (part as { text: unknown }).text === 'string')
    ) {
      return part as ResourcePart;
    }
    throw new TypeError(
      'A resource must return a string, { text }, { json }, { blob }, a list of these, or null.',
    );
  });
}

/** Converts a prompt handler's return value to MCP prompt messages. */
export function toPromptMessages(value: unknown): PromptMessage[] {
  return [value].flat().map((message: unknown) => {
    const { role, content } = isRecord(message) ? message : { role: 'user', content: message };
    const block = typeof content === 'string' ? { type: 'text', text: content } : content;
    if (
      (role === 'user' || role === 'assistant') &&
      isRecord(block) &&
      typeof block.type === 'string'
    ) {
      return { role, content: block } as PromptMessage;
    }
    throw new TypeError(
      'A prompt must return a string, or a list of strings and { role, content } messages.',
    );
  });
}

/**
 * The part of a standalone handler's value that the app's interceptors get: its text and JSON, so
 * that they can hide fields. Bytes and media types are added to the result afterwards.
 */
export const FOR_INTERCEPTORS = {
  tool(value: unknown): unknown {
    const parts = getResultParts(value);
    // Fall back to `{}`, because an interceptor may read a field of whatever it gets.
    return parts ? (parts.structured ?? { value: {} }).value : value;
  },
  resource: (value: unknown): object => ({
    contents: (toResourceParts(value) ?? []).map((part) =>
      'text' in part ? part.text : 'json' in part ? part.json : null,
    ),
  }),
  prompt: (value: unknown): object => ({
    contents: toPromptMessages(value).map(({ content }) =>
      content.type === 'text' ? content.text : null,
    ),
  }),
};
