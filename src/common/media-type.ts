import { isUtf8 } from 'node:buffer';

const JSON_TYPE = /^\s*application\/(?:[^;\s]+\+)?json\s*(?:;|$)/i;
const TEXT_TYPE =
  /^\s*(?:text\/|application\/(?:[^;\s]+\+)?(?:x-)?(?:xml|yaml|toml|sql|tex|subrip|ndjson|jsonl|javascript|graphql|www-form-urlencoded)\s*(?:;|$)|$)/i;

// Strict about parameters, so that a match cannot break out of a header.
const MEDIA_TYPE = /^[\w!#$&*^.+-]+\/[\w!#$&*^.+-]+(?: *; *[\w.+-]+=(?:[\w.+-]+|"[ !#-[\]-~]*"))*$/;

export const isMediaType = (text: string): boolean => text.length <= 255 && MEDIA_TYPE.test(text);

/** The content type of nearly every result, checked first to skip the parsing. */
const USUAL_TYPE = 'application/json; charset=utf-8';

export const isJson = (contentType: string): boolean =>
  contentType === USUAL_TYPE || JSON_TYPE.test(contentType);

/** JSON or text. A body with no content type counts as text. */
export const isTextual = (contentType: string): boolean =>
  isJson(contentType) || TEXT_TYPE.test(contentType);

const parseCharset = (contentType: string): string | undefined =>
  contentType === USUAL_TYPE ? 'utf-8' : /;\s*charset="?([\w-]+)/i.exec(contentType)?.[1];

/** The type and subtype without parameters, such as `text/csv`. */
export const stripMediaParameters = (contentType: string): string =>
  contentType.split(';')[0]!.trim().toLowerCase();

/**
 * The media type for a body that is sent as bytes. Text keeps its charset, so it can be decoded.
 */
export const toBlobMediaType = (contentType: string): string =>
  isTextual(contentType) ? contentType.trim() : stripMediaParameters(contentType);

/** Whether the bytes are UTF-8, and the content type does not say otherwise. */
export const isUtf8Body = (body: Buffer, contentType: string): boolean =>
  (parseCharset(contentType) ?? 'utf-8') === 'utf-8' && isUtf8(body);

/** Decodes a body in its declared charset, or else as UTF-8. Returns `undefined` if that fails. */
export function decodeText(body: string | Buffer, contentType: string): string | undefined {
  if (typeof body === 'string') return body;
  try {
    const decoder = new TextDecoder(parseCharset(contentType), { fatal: true });
    // Without `stream`, Node 20 reads windows-1252 as Latin-1, and so loses the euro sign.
    const text = decoder.decode(body, { stream: true }) + decoder.decode();
    // Text has no NUL, but UTF-16 that is read as UTF-8 is full of them.
    return text.includes('\0') ? undefined : text;
  } catch {
    return undefined;
  }
}

/** Whether a response is a file to keep, such as an export, and not a route's ordinary JSON or string. */
export const isFileResponse = (contentType: string, disposition: unknown): boolean =>
  Boolean(disposition) ||
  !(isJson(contentType) || /^(?:text\/(?:html|plain))?$/.test(stripMediaParameters(contentType)));

/**
 * Whether a body is meant as text. A string is by default, and bytes need a textual content type.
 */
export const isDeclaredText = (body: string | Uint8Array, contentType: string): boolean =>
  isTextual(contentType) && (typeof body === 'string' || contentType !== '');
