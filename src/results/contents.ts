import type { PromptMessage, ReadResourceResult } from '@modelcontextprotocol/server';
import type { Resource } from '../catalog/catalog.interface.js';
import { Failure } from '../common/failure.js';
import { stripMediaParameters } from '../common/media-type.js';
import { isRecord } from '../common/objects.js';
import type { AppResponse } from '../dispatch/collect-response.js';
import { toPromptMessages, toResourceParts } from '../dispatch/standalone/returned-value.js';
import { toBase64 } from '../interfaces/mcp-result.js';
import type { Settings } from '../options/settings.js';
import { checkResultSize } from './call-failures.js';
import { maskPayload, maskValue } from './mask-result.js';
import { readPayload, type JsonPayload } from './payload.js';
import {
  describeHeaders,
  isPagingHeader,
  maskHeaders,
  readResponseHeaders,
} from './response-headers.js';

export type ResourceContents = ReadResourceResult['contents'];

/**
 * Finds a standalone handler's text and JSON in the response, inside any wrapper from an
 * interceptor.
 */
function interceptedValues(response: AppResponse, count: number): unknown[] {
  const payload = readPayload(response, false);
  const queue = [payload.kind === 'json' ? payload.value : undefined];
  for (const value of queue) {
    if (!isRecord(value)) continue;
    if (Array.isArray(value.contents) && value.contents.length === count) return value.contents;
    queue.push(...Object.values(value));
  }
  throw new Error(
    'An interceptor replaced its value. Let `{ contents }` through when getMcpCall(request) is set.',
  );
}

export function toPromptResult(response: AppResponse, settings: Settings): PromptMessage[] {
  const { returned } = response.dispatch;
  if (!returned) throw new Error('An interceptor or filter answered in its place.');
  const own = toPromptMessages(returned.value);
  const values = interceptedValues(response, own.length);
  const messages = own.map(({ role, content }, index) => ({
    role,
    content: content.type === 'text' ? { ...content, text: String(values[index]) } : content,
  }));
  checkResultSize(messages, settings, { holdings: response.dispatch.holdings });
  return messages;
}

/** Builds a resource's contents. Each part carries `meta`, where hosts read an app view's CSP. */
export function toResourceResult(
  response: AppResponse,
  resource: Resource,
  uri: string,
  settings: Settings,
): ResourceContents {
  const contents = readContents(response, resource, uri, settings);
  const { meta } = resource.options;
  if (!meta) return contents;
  return contents.map((part) => ({ ...part, _meta: meta }));
}

function readContents(
  response: AppResponse,
  resource: Resource,
  uri: string,
  settings: Settings,
): ResourceContents {
  const { info, handler, masking } = resource;
  if (handler.kind === 'route') return readRouteContents(response, uri, resource);
  const parts = toResourceParts(response.dispatch.returned?.value);
  if (!parts) throw Failure.of(404, 'not_found', 'Not found');
  const values = interceptedValues(response, parts.length);
  const contents = parts.map((part, index) => {
    const about = (fallback: string) => ({
      uri: part.uri ?? uri,
      mimeType: part.mimeType ?? info.mimeType ?? fallback,
    });
    if ('blob' in part) return { ...about('application/octet-stream'), blob: toBase64(part.blob) };
    if ('text' in part) return { ...about('text/plain'), text: String(values[index]) };
    return {
      ...about('application/json'),
      text: JSON.stringify(masking.hidesKeys ? maskValue(values[index], masking) : values[index]),
    };
  });
  checkResultSize(contents, settings, { holdings: response.dispatch.holdings });
  return contents;
}

function readRouteContents(
  response: AppResponse,
  uri: string,
  resource: Resource,
): ResourceContents {
  const declared = resource.info.mimeType;
  const { payload } = maskPayload(readPayload(response, false), resource);
  if (payload.kind === 'bytes')
    return [{ uri, mimeType: declared ?? payload.mimeType, blob: payload.base64 }];
  const sent =
    payload.kind === 'json'
      ? 'application/json'
      : stripMediaParameters(response.contentType) || 'text/plain';
  const text = payload.kind === 'empty' ? '' : payload.text;
  const contents = [{ uri, mimeType: declared ?? sent, text }];
  const notice = payload.kind === 'json' && describePaging(response, resource, payload);
  return notice ? [...contents, { uri, mimeType: 'text/plain', text: notice }] : contents;
}

/** A list that is paged by headers would otherwise look whole, since a resource has no headers. */
function describePaging(
  response: AppResponse,
  resource: Resource,
  json: JsonPayload,
): string | undefined {
  const headers = maskHeaders(readResponseHeaders(response, resource), resource);
  const paging = Object.entries(headers ?? {}).filter(isPagingHeader);
  if (paging.length === 0) return undefined;
  const isOwnLength = ([name, value]: [string, string]): boolean =>
    /total(?:-?count)?$/.test(name) && Array.isArray(json.value) && json.value.length === +value;
  if (paging.every(isOwnLength)) return undefined;
  return `This may be one page of a longer list. ${describeHeaders(Object.fromEntries(paging))}`;
}
