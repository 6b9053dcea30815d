import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Readable } from 'node:stream';
import { isRecord } from '../common/objects.js';
import type { Reply } from '../common/reply.js';
import type { McpRequest } from '../interfaces/request.interface.js';

const MAX_FORM_BYTES = 16_384;

export const FORM_TOO_LARGE: Reply = { status: 413, headers: { connection: 'close' } };

/** A browser's request for a page, after the app's middleware. */
export interface PageVisit {
  /** The adapter's request object. */
  readonly request: McpRequest;
  readonly raw: IncomingMessage;
  readonly rawResponse: ServerResponse;
  /** Empty for a GET. */
  readonly form: URLSearchParams;
}

/**
 * Keeps only text fields. A parser reads `a[toString]=1` as an object, on which `String()` throws.
 */
const pickTextFields = (parsed: unknown): [string, string][] =>
  Object.entries(isRecord(parsed) ? parsed : {}).filter(
    (field): field is [string, string] => typeof field[1] === 'string',
  );

/**
 * Reads a form, or returns `undefined` if it is too large. `parsed` is used if the app's body
 * parser has already read the stream.
 */
export function readForm(stream: Readable, parsed?: unknown): Promise<URLSearchParams | undefined> {
  if (stream.readableEnded) {
    const isText = typeof parsed === 'string' || Buffer.isBuffer(parsed);
    const form = new URLSearchParams(isText ? parsed.toString() : pickTextFields(parsed));
    return Promise.resolve(form.toString().length > MAX_FORM_BYTES ? undefined : form);
  }
  return new Promise((resolve) => {
    let text = '';
    stream.on('data', (chunk: Buffer) => {
      if (text.length + chunk.length > MAX_FORM_BYTES) resolve(undefined);
      else text += chunk.toString();
    });
    stream.on('end', () => resolve(new URLSearchParams(text)));
    stream.on('error', () => resolve(undefined));
  });
}
