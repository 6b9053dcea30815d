import { isJson, isText, textOf, typeOfBytes, utf8Of } from '../common/media-type.js';
import type { AppResponse } from '../dispatch/collect-response.js';
import { isValidJson } from './is-valid-json.js';

/** Valid JSON, as the app wrote it and as a value. */
export interface JsonPayload {
  readonly kind: 'json';
  readonly text: string;
  readonly value: unknown;
  /** `text` in UTF-8, where that is at hand. */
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

const json = (value: unknown): JsonPayload => ({
  kind: 'json',
  text: JSON.stringify(value),
  value,
});

/** Reads a 2xx response. With `isData`, a string counts as JSON too. */
export function payloadOf(response: AppResponse, isData: boolean): Payload {
  const { body, contentType, dispatch } = response;
  const returned = dispatch.replied?.value;
  const encoding = response.header('content-encoding');
  const isEncoded = encoding !== undefined && encoding !== 'identity';
  if (body.length > 0 && (isEncoded || !isText(body, contentType))) {
    const mimeType = (!isEncoded && typeOfBytes(contentType)) || 'application/octet-stream';
    return { kind: 'bytes', base64: Buffer.from(body).toString('base64'), mimeType };
  }

  const bytes = isJson(contentType) && utf8Of(body, contentType);
  if (bytes && isValidJson(bytes)) return new SentJson(bytes);

  // Under a wrong content type, the text is still what an HTTP client gets.
  const text = textOf(body, contentType);
  // Adapters send these as HTML, plain text, JSON or nothing at all.
  const isPrimitive = typeof returned === 'number' || typeof returned === 'boolean';
  if (isPrimitive && text === String(returned)) return json(JSON.parse(JSON.stringify(returned)));
  if (text === '' && returned === null) return json(null);
  if (text === '') return isData && returned === '' ? json('') : { kind: 'empty' };
  return isData ? json(text) : { kind: 'text', text };
}
