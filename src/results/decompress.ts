// Loaded with the first response that has a `Content-Encoding`. A call never asks for one, but a
// route may pass on a stored or upstream body as it is.

import { promisify } from 'node:util';
import { brotliDecompress, unzip } from 'node:zlib';
import { isDeclaredText } from '../common/media-type.js';
import type { AppResponse, DispatchOutcome, SizeLimit } from '../dispatch/collect-response.js';
import type { Settings } from '../options/settings.js';

const DECODERS = new Map([
  ['gzip', promisify(unzip)],
  ['deflate', promisify(unzip)],
  ['br', promisify(brotliDecompress)],
]);

/** The response as an HTTP client reads it, so that `failedIf`, `hide` and redaction see its content. */
export async function decompress(
  response: AppResponse,
  { limits }: Settings,
): Promise<DispatchOutcome> {
  const { body, contentType, dispatch, status } = response;
  const decode = DECODERS.get(String(response.header('content-encoding')).trim().toLowerCase());
  if (!decode || body.length === 0) return response;

  const sizeLimit = isDeclaredText(body, contentType) ? 'maxResultBytes' : 'maxBinaryBytes';
  const overLimit = (limit: SizeLimit): DispatchOutcome => ({
    kind: 'oversized',
    dispatch,
    limit,
    status,
  });
  // The size is not known in advance, so the most that it may be is charged first.
  const maxOutputLength = limits[sizeLimit];
  const shortage = dispatch.holdings.chargeResultBytes(maxOutputLength);
  if (shortage) return overLimit(shortage);
  let decoded: Buffer = Buffer.alloc(0);
  try {
    decoded = await decode(body, { maxOutputLength });
  } catch (error) {
    const isTooLarge = (error as NodeJS.ErrnoException).code === 'ERR_BUFFER_TOO_LARGE';
    return isTooLarge ? overLimit(sizeLimit) : { kind: 'broken', dispatch };
  } finally {
    dispatch.holdings.releaseResultBytes(
      maxOutputLength + Buffer.byteLength(body) - decoded.length,
    );
  }
  const header: AppResponse['header'] = (name) =>
    name === 'content-encoding' ? undefined : response.header(name);
  return { ...response, body: decoded, header };
}
