import {
  createCipheriv,
  createDecipheriv,
  createHash,
  createHmac,
  hkdfSync,
  randomBytes,
} from 'node:crypto';

export type Secret = string | Uint8Array;

// A sealed record is this byte, the nonce, the tag and the encrypted bytes.
const FORMAT = Buffer.of(1);
const CIPHER = 'aes-256-gcm';
const NONCE_BYTES = 12;
const TAG_START = FORMAT.length + NONCE_BYTES;
const BODY_START = TAG_START + 16;

/** A key of 32 bytes that tells nothing of the secret, or of the key for another purpose. */
export const deriveKey = (secret: Secret, purpose: string): Buffer =>
  Buffer.from(hkdfSync('sha256', secret, 'nestjs-mcp-controllers', purpose, 32));

/** Encrypts bytes so that they open only at `place`. */
export function seal(key: Buffer, place: string, bytes: Uint8Array): Buffer {
  const nonce = randomBytes(NONCE_BYTES);
  const cipher = createCipheriv(CIPHER, key, nonce).setAAD(Buffer.from(place));
  const body = [cipher.update(bytes), cipher.final()];
  return Buffer.concat([FORMAT, nonce, cipher.getAuthTag(), ...body]);
}

/** `undefined` for another format, key or place, and for bytes that were altered. */
export function unseal(key: Buffer, place: string, sealed: Uint8Array): Buffer | undefined {
  if (sealed[0] !== FORMAT[0] || sealed.length < BODY_START) return undefined;
  const decipher = createDecipheriv(CIPHER, key, sealed.subarray(FORMAT.length, TAG_START))
    .setAAD(Buffer.from(place))
    .setAuthTag(sealed.subarray(TAG_START, BODY_START));
  try {
    return Buffer.concat([decipher.update(sealed.subarray(BODY_START)), decipher.final()]);
  } catch {
    return undefined;
  }
}

/** Seals a text into a token that is safe in a URL. */
export const sealToken = (key: Buffer, purpose: string, text: string): string =>
  seal(key, purpose, Buffer.from(text)).toString('base64url');

/** `undefined` for a token that `sealToken` did not give for this key and purpose. */
export function openToken(key: Buffer, purpose: string, token: string): string | undefined {
  const bytes = Buffer.from(token, 'base64url');
  return bytes.toString('base64url') === token
    ? unseal(key, purpose, bytes)?.toString()
    : undefined;
}

/** A signature of the text that only a holder of the key can make, in base64url. */
export const sign = (key: Secret, text: string): string =>
  createHmac('sha256', key).update(text).digest('base64url');

/** A short, fixed-length stand-in for a text, in base64url. */
export const hashText = (text: string): string =>
  createHash('sha256').update(text).digest('base64url');
