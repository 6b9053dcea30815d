import type { Readable } from 'node:stream';
import type { Settings } from '../../options/settings.js';
import type { Envelope } from '../../platforms/endpoint.interface.js';
import { EnvelopeReader } from '../envelope-reader.js';

const NEWLINE = 0x0a;

/**
 * Reads a message from each line, until the input ends. The SDK's reader passes over a malformed
 * line in silence, and closes the connection at a long one.
 */
export function readLines(
  input: Readable,
  limits: Settings['limits'],
  receive: (envelope: Envelope) => void,
): Promise<void> {
  let reader = new EnvelopeReader(limits);
  const endLine = (): void => {
    if (!reader.isBlank) receive(reader.finish());
    reader = new EnvelopeReader(limits);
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
