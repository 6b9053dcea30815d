import { createHash } from 'node:crypto';
import type { CallToolResult, ContentBlock } from '@modelcontextprotocol/client';
import { SHORTENED } from '../budget/write-notice.js';
import type { Tool } from '../catalog/catalog.interface.js';
import type { Failure } from '../common/failure.js';
import { CUT_MARKER, REDACTED } from '../common/markers.js';
import { decodeText, isJson, isTextual, toBlobMediaType } from '../common/media-type.js';
import { isRecord } from '../common/objects.js';
import { parseKeepingDigits } from '../json/exact-numbers.js';
import { maskValue } from '../results/mask-result.js';
import type { ResponseHeaders } from '../results/response-headers.js';

/**
 * The response to a tool call or to an HTTP request, in a form in which the two can be compared.
 */
export interface Answer {
  /** A description, such as "a success", where a tool call has no status. */
  readonly status: number | string;
  readonly body: unknown;
  /** For a body with no content type: its form as bytes, since a tool may return it either way. */
  readonly asBytes?: object | undefined;
  /** For a binary body: its form as text, which a tool returns if the file name suggests text. */
  readonly asText?: string | undefined;
  /** Whether the result was shortened to fit the size budget. */
  readonly isShortened?: boolean;
}

export const SUCCESS = 'a success';
const NO_CONTENT_LINE = /^Done(?:: \d{3} [^.]+)?\.$/;

const describeBytes = (bytes: Buffer, mimeType: string | undefined): object => ({
  mimeType,
  bytes: bytes.length,
  sha256: createHash('sha256').update(bytes).digest('hex'),
});

function parseOrKeep(text: string): unknown {
  try {
    return parseKeepingDigits(text);
  } catch {
    return text;
  }
}

export async function readHttpAnswer(response: Response): Promise<Answer> {
  const { status, headers } = response;
  const bytes = Buffer.from(await response.arrayBuffer());
  const type = headers.get('content-type') ?? '';
  if (status >= 300 && status < 400) {
    return { status, body: { location: headers.get('location') ?? '' } };
  }
  if (bytes.length === 0) return { status, body: undefined };
  const text = decodeText(bytes, type);
  if (text === undefined || !isTextual(type))
    return {
      status,
      body: describeBytes(bytes, toBlobMediaType(type) || 'application/octet-stream'),
      asText: text,
    };
  const asBytes = type === '' ? describeBytes(bytes, 'application/octet-stream') : undefined;
  return { status, body: isJson(type) ? parseOrKeep(text) : text, asBytes };
}

function readFailure(text: string): Answer {
  const failure = parseOrKeep(text) as Failure['body'] | string;
  if (typeof failure === 'string') return { status: 'an error', body: failure };
  if ('redirect' in failure) {
    return { status: failure.redirect.status, body: { location: failure.redirect.url } };
  }
  const { status, message, code, details } = failure.error;
  if (status === 304) return { status, body: { location: '' } };
  if (status === undefined) return { status: 'an error', body: failure.error };
  if (details !== undefined) return { status, body: details };
  // A code without `details` means that the error came from the MCP server, not from the app.
  if (code !== undefined) return { status, body: { code, message } };
  // Our fixed message for a crash corresponds to the body that Nest sends for one.
  const isCrash = message === 'Internal server error';
  return { status, body: isCrash ? { statusCode: status, message } : undefined };
}

function readBlock(block: ContentBlock): unknown {
  if (block.type === 'text') return block.text;
  if ('data' in block) return describeBytes(Buffer.from(block.data, 'base64'), block.mimeType);
  if (!('resource' in block) || !('blob' in block.resource)) return block;
  return describeBytes(Buffer.from(block.resource.blob, 'base64'), block.resource.mimeType);
}

/** Reads a tool's result. A success has no status, so the one that its route sent is used. */
export function readToolAnswer(result: CallToolResult, routeStatus: number | undefined): Answer {
  const [first, ...rest] = result.content.map(readBlock);
  const last = rest.at(-1);
  const isShortened = typeof last === 'string' && last.includes(SHORTENED);
  if (result.isError) return { ...readFailure(String(first)), isShortened };
  const structured = result.structuredContent as
    { result: unknown; headers?: ResponseHeaders } | undefined;
  if (routeStatus === 303)
    return { status: routeStatus, body: { location: structured?.headers?.location ?? '' } };
  // A route's answer is one block, so whatever follows it is a notice.
  const blocks = rest.length > 0 && routeStatus === undefined ? [first, ...rest] : first;
  const body = structured ? structured.result : blocks;
  return { status: routeStatus ?? SUCCESS, body, isShortened };
}

/** Shortens the HTTP body in the same places where the size budget shortened the tool's. */
function cutLike(tool: unknown, http: unknown): unknown {
  if (typeof tool === 'string' && typeof http === 'string')
    return tool.endsWith(CUT_MARKER)
      ? http.slice(0, tool.length - CUT_MARKER.length) + CUT_MARKER
      : http.slice(0, tool.length);
  if (Array.isArray(tool) && Array.isArray(http))
    return http.slice(0, tool.length).map((element, at) => cutLike(tool[at], element));
  if (!isRecord(tool) || !isRecord(http)) return http;
  const kept = Object.entries(http).slice(0, Object.keys(tool).length);
  return Object.fromEntries(kept.map(([key, value]) => [key, cutLike(tool[key], value)]));
}

/** The HTTP body, with `[REDACTED]` wherever the tool has that in place of a value. */
function redactLike(tool: unknown, http: unknown): unknown {
  if (typeof tool === 'string') return tool.includes(REDACTED) && http !== undefined ? tool : http;
  if (Array.isArray(tool) && Array.isArray(http))
    return http.map((element, at) => redactLike(tool[at], element));
  if (!isRecord(tool) || !isRecord(http)) return http;
  return Object.fromEntries(
    Object.entries(http).map(([key, value]) => [key, redactLike(tool[key], value)]),
  );
}

/** Converts the HTTP body to what the tool should return: hidden, redacted and shortened alike. */
export function toExpectedBody(
  http: Answer,
  { body, isShortened }: Answer,
  tool: Tool | undefined,
): unknown {
  const sent = convertHttpBody(http, body);
  const whole = redactLike(body, tool ? maskValue(sent, tool.masking.onlyHiding()) : sent);
  return isShortened ? cutLike(body, whole) : whole;
}

function convertHttpBody({ body: http, asBytes, asText }: Answer, tool: unknown): unknown {
  if (asText !== undefined && typeof tool === 'string') return asText;
  if (asBytes && isRecord(tool) && 'sha256' in tool) return asBytes;
  if (http === undefined) {
    const saysEmpty = typeof tool === 'string' && (tool === '' || NO_CONTENT_LINE.test(tool));
    return saysEmpty || tool === null ? tool : undefined;
  }
  // Adapters send a number as text, and middleware often writes JSON with no content type.
  return typeof http === 'string' && typeof tool !== 'string' ? parseOrKeep(http) : http;
}
