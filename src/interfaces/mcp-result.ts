import { types } from 'node:util';
import type { ContentBlock } from '@modelcontextprotocol/server';

/** Bytes, or their base64 text. */
export type McpBytes = Uint8Array | ArrayBuffer | string;

const PARTS = Symbol.for('nestjs-mcp-controllers:result');

/** @internal */
export interface ResultParts {
  readonly blocks: readonly ContentBlock[];
  readonly structured?: { readonly value: unknown };
  readonly failure?: { readonly message: string; readonly details: unknown };
}

/** @internal */
export function toBase64(bytes: McpBytes): string {
  if (types.isAnyArrayBuffer(bytes)) return Buffer.from(bytes).toString('base64');
  if (typeof bytes !== 'string') {
    return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength).toString('base64');
  }
  const text = bytes.replace(/^data:[^,]*;base64,|\s/g, '').replace(/={1,2}$/, '');
  // Node's decoder skips what is not base64, which would send a corrupt file.
  if (/[^\w+/-]/.test(text) || text.length % 4 === 1) {
    throw new TypeError('Bytes given as a string must be base64. Pass other text as a Buffer.');
  }
  return Buffer.from(text, 'base64').toString('base64');
}

const toBlock = (block: ContentBlock | McpResult | string): readonly ContentBlock[] => {
  if (typeof block === 'string') return [{ type: 'text', text: block }];
  return getResultParts(block)?.blocks ?? [block as ContentBlock];
};

/**
 * A standalone tool's result, for anything but plain data: images, audio, several blocks or an
 * error.
 */
export class McpResult {
  // Makes the type nominal, so that a plain object is not accepted as one.
  declare protected readonly brand: never;

  private constructor(parts: ResultParts) {
    Object.defineProperty(this, PARTS, { value: parts });
  }

  static image(bytes: McpBytes, mimeType: string): McpResult {
    return McpResult.content({ type: 'image', data: toBase64(bytes), mimeType });
  }

  static audio(bytes: McpBytes, mimeType: string): McpResult {
    return McpResult.content({ type: 'audio', data: toBase64(bytes), mimeType });
  }

  /**
   * A result of several blocks. Each is an MCP content block, a string, an `image()` or an
   * `audio()`.
   */
  static content(...blocks: (ContentBlock | McpResult | string)[]): McpResult {
    return new McpResult({ blocks: blocks.flatMap(toBlock) });
  }

  /**
   * Data followed by more blocks. The data passes the app's interceptors, and goes under `result`.
   */
  static structured(value: unknown, ...blocks: (ContentBlock | McpResult | string)[]): McpResult {
    return new McpResult({ blocks: blocks.flatMap(toBlock), structured: { value } });
  }

  /** A tool error that the agent should read. */
  static failure(message: string, details?: unknown): McpResult {
    return new McpResult({ blocks: [], failure: { message, details } });
  }
}

/** @internal */
export function getResultParts(value: unknown): ResultParts | undefined {
  return (value as { [PARTS]?: ResultParts } | null | undefined)?.[PARTS];
}
