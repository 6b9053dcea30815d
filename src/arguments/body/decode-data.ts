export interface Decoded {
  readonly bytes: Buffer;
  /** The media type from a `data:` URL. */
  readonly mimeType?: string;
}

const DATA_URL = /^\s*data:([^,]{0,255}),/i;
/** Matches a line break, or the two characters `\n` that a doubly escaped one arrives as. */
const LINE_BREAK = /[\r\n][\t ]*|\\[rn]/g;

/** A file's `data`: base64 of either alphabet, wrapped or not, or a `data:` URL. */
export function decodeData(data: string): Decoded | undefined {
  const [prefix = '', header] = DATA_URL.exec(data) ?? [];
  const content = data.slice(prefix.length);
  const isBase64 = header === undefined || /;\s*base64$/i.test(header);
  const bytes = isBase64 ? fromBase64(content) : fromPercentEncoding(content);
  const mimeType = header?.replace(/;\s*base64$/i, '');
  return bytes && { bytes, mimeType: mimeType?.includes('/') ? mimeType : undefined };
}

function fromBase64(text: string): Buffer | undefined {
  const joined = text.replace(LINE_BREAK, '').trim();
  // Allow spaces only between groups of four. Anywhere else they suggest that this is plain text.
  for (let at = joined.indexOf(' '), seen = 0; at >= 0; at = joined.indexOf(' ', at + 1)) {
    if ((at - seen++) % 4 !== 0) return undefined;
  }
  const compact = joined.replaceAll(' ', '');
  const bytes = Buffer.from(compact, 'base64');
  // Node silently skips invalid characters, so encode the bytes again to check that none was lost.
  const expected = compact
    .replace(/={1,2}$/, '')
    .replaceAll('+', '-')
    .replaceAll('/', '_');
  return bytes.toString('base64url') === expected ? bytes : undefined;
}

function fromPercentEncoding(text: string): Buffer {
  const oneCharacterPerByte = Buffer.from(text)
    .toString('latin1')
    .replace(/%([\da-f]{2})/gi, (_, hex: string) => String.fromCharCode(parseInt(hex, 16)));
  return Buffer.from(oneCharacterPerByte, 'latin1');
}
