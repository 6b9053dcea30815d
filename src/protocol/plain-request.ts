import type { IncomingHttpHeaders } from 'node:http';
import {
  CLIENT_CAPABILITIES_META_KEY,
  CLIENT_INFO_META_KEY,
  isSpecType,
  PROTOCOL_VERSION_META_KEY,
  SUPPORTED_PROTOCOL_VERSIONS,
} from '@modelcontextprotocol/server';
import { isRecord } from '../common/objects.js';
import { MODERN_REVISION } from './revisions.js';

const MESSAGE_KEYS = ['jsonrpc', 'id', 'method', 'params'];
const PARAM_KEYS = { 'tools/call': ['name', 'arguments', '_meta'], 'tools/list': ['_meta'] };
const ENVELOPE_KEYS: string[] = [
  PROTOCOL_VERSION_META_KEY,
  CLIENT_INFO_META_KEY,
  CLIENT_CAPABILITIES_META_KEY,
];

export interface PlainRequest {
  readonly isModern: boolean;
  readonly id: unknown;
  readonly method: keyof typeof PARAM_KEYS;
  readonly params: Readonly<Record<string, unknown>>;
}

const isId = (value: unknown): boolean => typeof value === 'string' || Number.isSafeInteger(value);

function hasOnly(object: object, keys: readonly string[]): boolean {
  for (const key in object) if (!keys.includes(key)) return false;
  return true;
}

/**
 * Recognises a `tools/call` or `tools/list` that the SDK would certainly accept and that uses no
 * other feature. The SDK's own classifier is not used, as it takes a tenth of a call's time.
 */
export function readPlainRequest(
  body: unknown,
  headers: IncomingHttpHeaders,
): PlainRequest | undefined {
  if (!isRecord(body)) return undefined;
  const { jsonrpc, id, method, params = {} } = body;
  if (method !== 'tools/call' && method !== 'tools/list') return undefined;
  if (jsonrpc !== '2.0' || !isId(id) || !hasOnly(body, MESSAGE_KEYS)) return undefined;
  if (!isRecord(params) || !hasOnly(params, PARAM_KEYS[method])) return undefined;
  const { _meta: meta = {} } = params;
  if (!isRecord(meta) || ('progressToken' in meta && !isId(meta.progressToken))) return undefined;

  const version = headers['mcp-protocol-version'] as string | undefined;
  const isModern = version === MODERN_REVISION;
  for (const key in meta) {
    const isReserved = key.startsWith('io.modelcontextprotocol/');
    if (isReserved && !(isModern && ENVELOPE_KEYS.includes(key))) return undefined;
  }
  const isValid = isModern
    ? headers['mcp-method'] === method &&
      (method === 'tools/list' || headers['mcp-name'] === params.name) &&
      isEnvelope(meta)
    : version === undefined || SUPPORTED_PROTOCOL_VERSIONS.includes(version);
  return isValid ? { isModern, id, method, params } : undefined;
}

const NAME_AND_VERSION = ['name', 'version'];

// These two accept the simplest forms directly, and leave the rest to the SDK's schemas.
const isCapabilities = (value: unknown): boolean =>
  (isRecord(value) && hasOnly(value, [])) || isSpecType.ClientCapabilities(value);

const isClientInfo = (value: unknown): boolean =>
  (isRecord(value) &&
    hasOnly(value, NAME_AND_VERSION) &&
    NAME_AND_VERSION.every((key) => typeof value[key] === 'string')) ||
  isSpecType.Implementation(value);

function isEnvelope(meta: Record<string, unknown>): boolean {
  const client = meta[CLIENT_INFO_META_KEY];
  return (
    meta[PROTOCOL_VERSION_META_KEY] === MODERN_REVISION &&
    isCapabilities(meta[CLIENT_CAPABILITIES_META_KEY]) &&
    (client === undefined || isClientInfo(client))
  );
}
