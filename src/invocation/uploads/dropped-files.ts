import type { FileBody } from '../../arguments/body/file-body.js';
import { isRecord } from '../../common/is-record.js';
import type { Dispatch } from '../../dispatch/dispatch.js';

/** An interceptor's `fileFilter` may drop a file and let the request go on without it. */
export function noticeOfDroppedFiles(body: FileBody, { request }: Dispatch): string[] {
  if (!body.isIntercepted || !request) return [];
  const { file, files } = request as { file?: unknown; files?: unknown };
  const kept = [file, isRecord(files) ? Object.values(files) : files]
    .flat(2)
    .filter(Boolean).length;
  const sent = body.files.length;
  return kept < sent
    ? [
        `The app dropped ${sent - kept} of ${sent} files, perhaps for their type, and ran without them.`,
      ]
    : [];
}
