import { isUtf8 } from 'node:buffer';
import { ConfigurationError } from '../common/configuration.error.js';
import type { Settings } from '../options/settings.js';

const MIB = 2 ** 20;

/** What the protocol requires every host to accept of one skill. */
export const SKILL_LIMITS = { files: 512, bytes: 16 * MIB };

/** A server keeps its skills in memory, and lists them and their files in one answer. */
export const SERVER_LIMITS = { skills: 256, files: 4096, bytes: 64 * MIB };

export const formatMib = (bytes: number): string => `${bytes / MIB} MiB`;

/** A file is sent as one result, so the server's limits on results apply to it. */
export function checkFileSize(path: string, bytes: Buffer, { limits }: Settings): void {
  const option = isUtf8(bytes) ? 'maxResultBytes' : 'maxBinaryBytes';
  if (bytes.length <= limits[option]) return;
  throw new ConfigurationError([
    `${path} has ${bytes.length} bytes, and \`limits.${option}\` is ${limits[option]}. Split the file, or raise that limit.`,
  ]);
}
