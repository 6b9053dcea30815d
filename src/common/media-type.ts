import { isUtf8 } from 'node:buffer';

const JSON_TYPE = /^\s*application\/(?:[^;\s]+\+)?json\s*(?:;|$)/i;
const TEXT_TYPE =
  /^\s*(?:text\/|application\/(?:[^;\s]+\+)?(?:xml|yaml|x-yaml|x-ndjson|jsonl|javascript|graphql|x-www-form-urlencoded)\s*(?:;|$)|$)/i;

// Its parameters hold nothing that could end a header.
const MEDIA_TYPE = /^[\w!#$&*^.+-]+\/[\w!#$&*^.+-]+(?: *; *[\w.+-]+=(?:[\w.+-]+|"[ !#-[\]-~]*"))*$/;

export const isMediaType = (text: string): boolean => text.length <= 255 && MEDIA_TYPE.test(text);

/** What the adapters send with nearly every result, which then needs no parsing. */
const USUAL_TYPE = 'application/json; charset=utf-8';

export const isJson = (contentType: string): boolean =>
  contentType === USUAL_TYPE || JSON_TYPE.test(contentType);

/** JSON or text. A body with no content type counts as text. */
export const isTextual = (contentType: string): boolean =>
  isJson(contentType) || TEXT_TYPE.test(contentType);

const charsetOf = (contentType: string): string | undefined =>
  contentType === USUAL_TYPE ? 'utf-8' : /;\s*charset="?([\w-]+)/i.exec(contentType)?.[1];

function canDecode(charset = 'utf-8'): boolean {
  try {
    return charset === 'utf-8' || Boolean(new TextDecoder(charset));
  } catch {
    return false;
  }
}

/** Bytes are text only if a content type says so, in a charset that Node knows. */
export function isText(body: string | Uint8Array, contentType: string): boolean {
  if (!isTextual(contentType)) return false;
  return typeof body === 'string' || (contentType !== '' && canDecode(charsetOf(contentType)));
}

/** The type and subtype, without parameters. */
export const essenceOf = (contentType: string): string =>
  contentType.split(';')[0]!.trim().toLowerCase();

/** Text that is passed on as bytes keeps its charset, without which nobody could read it. */
export const typeOfBytes = (contentType: string): string =>
  isTextual(contentType) ? contentType.trim() : essenceOf(contentType);

const UTF_8 = new TextDecoder();
/** The first byte of a byte order mark, which decoding drops. */
const MARK_START = 0xef;

function decoderFor(contentType: string): typeof UTF_8 {
  const charset = charsetOf(contentType) ?? 'utf-8';
  return charset === 'utf-8' ? UTF_8 : new TextDecoder(charset);
}

export const textOf = (body: string | Buffer, contentType: string): string =>
  typeof body === 'string' ? body : decoderFor(contentType).decode(body);

/** `textOf` in UTF-8, which most bodies are already. */
export function utf8Of(body: string | Buffer, contentType: string): Buffer {
  if (typeof body === 'string') return Buffer.from(body);
  const isSame = decoderFor(contentType) === UTF_8 && body[0] !== MARK_START && isUtf8(body);
  return isSame ? body : Buffer.from(textOf(body, contentType));
}
