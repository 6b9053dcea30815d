// Reads a route's file download. It is loaded with the first response that has
// `Content-Disposition`.

import { extname } from 'node:path';
import { parse } from 'content-disposition';
import { lookup } from 'mime-types';
import {
  isDeclaredText,
  decodeText,
  stripMediaParameters,
  isTextual,
} from '../common/media-type.js';
import type { AppResponse } from '../dispatch/collect-response.js';

const MAX_NAME_LENGTH = 255;
/** The content types that apps and S3 send when they do not know the real one. */
const NO_TYPE = /^(?:(?:application|binary)\/(?:octet-stream|force-download|x-download))?$/;

export interface Download {
  /** Without any folder. */
  readonly fileName: string | undefined;
  /**
   * The response, with a text content type if the file is text that was sent under another type.
   */
  readonly response: AppResponse;
}

export function readDownload(response: AppResponse): Download {
  const fileName = readFileName(String(response.header('content-disposition')));
  const contentType = fileName && findTextType(fileName, response);
  return { fileName, response: contentType ? { ...response, contentType } : response };
}

function readFileName(header: string): string | undefined {
  const name = parse(header).parameters.filename?.split(/[/\\]/).at(-1);
  return name && name.length <= MAX_NAME_LENGTH ? name : undefined;
}

/** Goes by the file name, because apps send `stock.csv` with Excel's content type or with none. */
function findTextType(fileName: string, { body, contentType }: AppResponse): string | undefined {
  if (isDeclaredText(body, contentType)) return undefined;
  const named = lookup(extname(fileName));
  const mayBeText = named ? isTextual(named) : NO_TYPE.test(stripMediaParameters(contentType));
  const type = /csv|tab-separated/.test(named || '') ? 'text/csv' : 'text/plain';
  const withCharset = type + (/;.*/.exec(contentType)?.[0] ?? '');
  return mayBeText && decodeText(body, withCharset) !== undefined ? withCharset : undefined;
}
