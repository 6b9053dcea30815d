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

/**
 * Derives a 32-byte key that reveals nothing about the secret, or about keys for other purposes.
 */
export const deriveKey = (secret: Secret, purpose: string): Buffer =>
  Buffer.from(hkdfSync('sha256', secret, 'nestjs-mcp-controllers', purpose, 32));

/** Encrypts and authenticates bytes. They can be decrypted only with the same key and `place`. */
export function seal(key: Buffer, place: string, bytes: Uint8Array): Buffer {
  const nonce = randomBytes(NONCE_BYTES);
  const cipher = createCipheriv(CIPHER, key, nonce).setAAD(Buffer.from(place));
  const body = [cipher.update(bytes), cipher.final()];
  return Buffer.concat([FORMAT, nonce, cipher.getAuthTag(), ...body]);
}

/**
 * Decrypts bytes. Returns `undefined` if they were altered, or the format, key or place differs.
 */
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

/** Encrypts a text into a URL-safe token. */
export const sealToken = (key: Buffer, purpose: string, text: string): string =>
  seal(key, purpose, Buffer.from(text)).toString('base64url');

/** Decrypts a token. Returns `undefined` unless `sealToken` made it with this key and purpose. */
export function openToken(key: Buffer, purpose: string, token: string): string | undefined {
  const bytes = Buffer.from(token, 'base64url');
  return bytes.toString('base64url') === token
    ? unseal(key, purpose, bytes)?.toString()
    : undefined;
}

/** The HMAC-SHA256 of a text, in base64url. */
export const sign = (key: Secret, text: string): string =>
  createHmac('sha256', key).update(text).digest('base64url');

/** The SHA-256 of a text, in base64url. */
export const hashText = (text: string): string =>
  createHash('sha256').update(text).digest('base64url');
