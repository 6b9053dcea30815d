import {
  isDeclaredText,
  decodeText,
  isJson,
  isUtf8Body,
  toBlobMediaType,
} from '../common/media-type.js';
import type { AppResponse } from '../dispatch/collect-response.js';
import { isValidJson } from '../json/scanner.js';

/** Valid JSON, as the app wrote it and as a value. */
export interface JsonPayload {
  readonly kind: 'json';
  readonly text: string;
  readonly value: unknown;
  /** `text` as UTF-8 bytes, if they are already available. */
  readonly bytes?: Buffer;
}

export type Payload =
  | JsonPayload
  | { readonly kind: 'empty' }
  | { readonly kind: 'text'; readonly text: string }
  | { readonly kind: 'bytes'; readonly base64: string; readonly mimeType: string };

/** A response's JSON, which is decoded and parsed only if its text and value are read. */
class SentJson implements JsonPayload {
  readonly kind = 'json';
  #text: string | undefined;
  #value: unknown;

  constructor(readonly bytes: Buffer) {}

  get text(): string {
    return (this.#text ??= this.bytes.toString());
  }

  get value(): unknown {
    return (this.#value ??= JSON.parse(this.text));
  }
}

/** For bytes that are known to be valid JSON. */
export const jsonPayloadOfBytes = (bytes: Buffer): JsonPayload => new SentJson(bytes);

/** For text that is known to be valid JSON. */
export const jsonPayloadOfText = (text: string): JsonPayload => new SentJson(Buffer.from(text));

export const toJsonPayload = (value: unknown): JsonPayload => ({
  kind: 'json',
  text: JSON.stringify(value),
  value,
});

const toBytes = (body: string | Buffer, mimeType: string): Payload => ({
  kind: 'bytes',
  base64: Buffer.from(body).toString('base64'),
  mimeType: mimeType || 'application/octet-stream',
});

/** Reads a 2xx response's body. With `isData`, plain text is treated as a JSON string. */
export function readPayload(response: AppResponse, isData: boolean): Payload {
  const { body, contentType, dispatch } = response;
  const returned = dispatch.replied?.value;
  const encoding = response.header('content-encoding');
  if (encoding !== undefined && encoding !== 'identity' && body.length > 0)
    return toBytes(body, '');
  if (isJson(contentType)) {
    // The common case: pass the JSON on exactly as the app wrote it, without decoding it.
    const bytes = typeof body === 'string' ? Buffer.from(body) : body;
    if (isUtf8Body(bytes, contentType) && isValidJson(bytes)) return new SentJson(bytes);
  }

  const isText = body.length === 0 || isDeclaredText(body, contentType);
  const text = isText ? decodeText(body, contentType) : undefined;
  if (text === undefined) return toBytes(body, toBlobMediaType(contentType));
  const recoded = isJson(contentType) && Buffer.from(text.replace(/^\ufeff/, ''));
  if (recoded && isValidJson(recoded)) return new SentJson(recoded);

  // Adapters send a number, a boolean or null in different ways, so go by what the handler
  // returned.
  const isPrimitive = typeof returned === 'number' || typeof returned === 'boolean';
  if (isPrimitive && text === String(returned))
    return toJsonPayload(JSON.parse(JSON.stringify(returned)));
  if (text === '' && returned === null) return toJsonPayload(null);
  if (text === '') return isData && returned === '' ? toJsonPayload('') : { kind: 'empty' };
  return isData ? toJsonPayload(text) : { kind: 'text', text };
}
