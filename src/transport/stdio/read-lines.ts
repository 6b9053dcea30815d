import type { Readable } from 'node:stream';
import type { Settings } from '../../options/settings.js';
import type { ReceivedBody } from '../../platforms/endpoint.interface.js';
import { JsonBodyReader } from '../json-body-reader.js';

const NEWLINE = 0x0a;

/**
 * Reads one message from each line, until the input ends. The SDK's own reader is not used, because
 * it silently skips a malformed line and closes the connection at a long one.
 */
export function readLines(
  input: Readable,
  limits: Settings['limits'],
  receive: (line: ReceivedBody) => void,
): Promise<void> {
  let reader = new JsonBodyReader(limits);
  const endLine = (): void => {
    if (!reader.isBlank) receive(reader.finish());
    reader = new JsonBodyReader(limits);
  };
  input.on('data', (chunk: Buffer) => {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      reader.push(chunk.subarray(start, end));
      endLine();
      start = end + 1;
    }
    reader.push(chunk.subarray(start));
  });
  return new Promise<void>((resolve) => {
    for (const event of ['end', 'close', 'error']) input.once(event, () => resolve());
  }).then(endLine);
}
