import { isUtf8 } from 'node:buffer';
import { unescape } from 'node:querystring';
import { MIMEType } from 'node:util';
import { essenceOf } from '../common/media-type.js';
import type { AppResponse } from '../dispatch/collect-response.js';

const MAX_NAME_LENGTH = 255;
/** What apps and S3 send when they do not name a type. */
const NO_TYPE = /^(?:(?:application|binary)\/(?:octet-stream|force-download|x-download))?$/;
const TEXT_TYPES: [RegExp, string][] = [
  [/\.(?:csv|tsv)$/i, 'text/csv'],
  [/\.(?:mdx?|markdown|rst|adoc|tex|te?xt|log|srt|vtt|diff|patch|ics|vcf)$/i, 'text/plain'],
  [/\.(?:json|ndjson|jsonl|xml|ya?ml|toml|ini|html?|css|js|sql)$/i, 'text/plain'],
];

/** The name that `Content-Disposition` gives a download, without any folder. */
export function fileNameOf(response: AppResponse): string | undefined {
  const header = response.header('content-disposition');
  if (typeof header !== 'string') return undefined;
  // Its parameters are written as a media type's are.
  const { params } = new MIMEType(`x/x;${header}`);
  const encoded = /^utf-8'[^']*'(.+)/i.exec(params.get('filename*') ?? '')?.[1];
  const name = encoded ? unescape(encoded) : params.get('filename');
  const base = name?.split(/[/\\]/).at(-1);
  return base && base.length <= MAX_NAME_LENGTH ? base : undefined;
}

/** A download of no particular type, as text, if its name says that it is text and it is. */
export function asNamedText(response: AppResponse, fileName: string): AppResponse | undefined {
  const { body, contentType } = response;
  const isUntyped = NO_TYPE.test(essenceOf(contentType));
  const type = isUntyped && TEXT_TYPES.find(([ending]) => ending.test(fileName))?.[1];
  return type && (typeof body === 'string' || isUtf8(body))
    ? { ...response, contentType: type }
    : undefined;
}
