import { classifyBody } from '../arguments/body/body-format.js';

const isEncoded = (body: unknown): body is Uint8Array | Blob | FormData | URLSearchParams =>
  ArrayBuffer.isView(body) ||
  [Blob, FormData, URLSearchParams].some((type) => body instanceof type);

const isJsonType = (type: string | null | undefined): boolean =>
  !type || classifyBody(type) === 'json';

/** Why a case's body cannot be sent under its Content-Type. */
export function bodyProblems(body: unknown, type: string | null): string[] {
  if (body instanceof FormData && type) return ['FormData sets its own Content-Type. Remove it.'];
  if (ArrayBuffer.isView(body) && !type) return ['its body of bytes needs a Content-Type.'];
  return body === undefined || isJsonType(type) || typeof body === 'string' || isEncoded(body)
    ? []
    : [`its body is no ${type}. Give a string, bytes or URLSearchParams, or remove Content-Type.`];
}

/** A case's body as `fetch` would send it. It adds the Content-Type to `headers`. */
export async function encodeBody(
  body: unknown,
  headers: Record<string, string>,
): Promise<string | Buffer<ArrayBuffer> | undefined> {
  if (body === undefined) return undefined;
  if (!isEncoded(body))
    return isJsonType(headers['content-type']) ? JSON.stringify(body) : (body as string);
  const encoded = new Response(body as ConstructorParameters<typeof Response>[0]);
  headers['content-type'] ??= encoded.headers.get('content-type') ?? 'application/octet-stream';
  return Buffer.from(await encoded.arrayBuffer());
}
