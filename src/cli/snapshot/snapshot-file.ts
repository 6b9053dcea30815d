import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { isRecord } from '../../common/objects.js';
import { CommandError } from '../command.js';
import { KINDS } from '../report.interface.js';
import { LIST_FIELDS } from './compare-entries.js';
import { SNAPSHOT_FORMAT, type Snapshot } from './snapshot.interface.js';

const WRITE_IT = 'Write it with the same command, without --check.';

function onFile<T>(action: string, step: () => T, fix = ''): T {
  try {
    return step();
  } catch (error) {
    const cause = (error as Error).message.replace(/[\p{Cc}\ufffd]/gu, '');
    throw new CommandError(`Cannot ${action}: ${cause}. ${fix}`.trim());
  }
}

// TextDecoder drops a byte order mark.
const readText = (path: string): string =>
  onFile(`read ${path}`, () => new TextDecoder().decode(readFileSync(path)));

const isMapWhere = (value: unknown, test: (item: Record<string, unknown>) => boolean): boolean =>
  isRecord(value) && Object.values(value).every((item) => isRecord(item) && test(item));
const isEntry = (entry: Record<string, unknown>): boolean =>
  LIST_FIELDS.every((key) => entry[key] === undefined || Array.isArray(entry[key]));
const isSkill = ({ frontMatter, files }: Record<string, unknown>): boolean =>
  isRecord(frontMatter) && Array.isArray(files);
const isServer = (server: Record<string, unknown>): boolean =>
  KINDS.every((kind) => isMapWhere(server[kind], isEntry)) &&
  isMapWhere(server.skills ?? {}, isSkill);

export function readSnapshot(path: string, fix = WRITE_IT): Snapshot {
  if (!existsSync(path)) throw new CommandError(`There is no snapshot ${path}. ${WRITE_IT}`);
  const text = readText(path);
  const value: unknown = onFile(`read ${path} as JSON in UTF-8`, () => JSON.parse(text), fix);
  if (!isRecord(value) || value.formatVersion === undefined) {
    throw new CommandError(`${path} is no snapshot: it has no formatVersion. Check --out.`);
  }
  if (value.formatVersion !== 1 && value.formatVersion !== SNAPSHOT_FORMAT) {
    throw new CommandError(
      `${path} has format version ${JSON.stringify(value.formatVersion)}, and this command reads only 1 and ${SNAPSHOT_FORMAT}. Update nestjs-mcp-controllers to the version that wrote it.`,
    );
  }
  if (!isMapWhere(value.servers, isServer)) {
    throw new CommandError(`${path} is damaged: its servers are not as written. ${fix}`);
  }
  return value as unknown as Snapshot;
}

export function writeSnapshot(path: string, snapshot: Snapshot): void {
  // Check the text without parsing it, so that a snapshot with a merge conflict can be overwritten.
  const old = existsSync(path) ? readText(path) : '';
  if (old.trim() !== '' && !old.includes('"formatVersion"')) {
    throw new CommandError(
      `${path} exists and is no snapshot in UTF-8. Delete it, or pass another --out.`,
    );
  }
  onFile(`write ${path}`, () => {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, `${JSON.stringify(snapshot, null, 2)}\n`);
  });
}
