import { existsSync } from 'node:fs';
import { DEFAULT_SERVER } from '../../options/settings.js';
import { EXIT, type Command, type CommandResult } from '../command.js';
import { formatCount, list, paragraphs, summarize, countEntries } from '../layout.js';
import { readReport } from '../read-report.js';
import { KINDS } from '../report.interface.js';
import { compareSnapshots } from './compare-snapshots.js';
import { pairByKey } from './differences.js';
import { readSnapshot, writeSnapshot } from './snapshot-file.js';
import { SNAPSHOT_FORMAT, type Change, type Effect, type Snapshot } from './snapshot.interface.js';
import { takeSnapshot } from './take-snapshot.js';

const HEADINGS: Record<Effect, string> = {
  widens: 'Widens exposure',
  breaks: 'Breaks agents',
  other: 'Other',
};

const renderChange = ({ server, subject, message }: Change): string =>
  `${server === null || server === DEFAULT_SERVER ? '' : `[${server}] `}${subject}: ${message}`;

function renderChanges(changes: readonly Change[], file: string): string[] {
  if (changes.length === 0) return [`The catalog matches ${file}.`];
  return [
    `The catalog differs from ${file}: ${formatCount(changes.length, 'change')}.`,
    ...Object.entries(HEADINGS).map(([effect, heading]) =>
      list(heading, changes.filter((change) => change.effect === effect).map(renderChange)),
    ),
    'If all of this is intended, run the same command without --check, and commit the file.',
  ];
}

async function check(command: Command): Promise<CommandResult> {
  const { out: file, server } = command;
  const before = readSnapshot(file);
  const report = await readReport(command);
  const { formatVersion } = report;
  const isOld = before.formatVersion < SNAPSHOT_FORMAT;
  const notes = isOld
    ? [
        ...report.notes,
        `${file} has format 1, which does not hold options such as \`search\`, \`reveal\` and \`visibilityGuards\`. Write it again to have them compared.`,
      ]
    : report.notes;
  const changes = compareSnapshots(before, takeSnapshot(report), server);
  return {
    exitCode: changes.length > 0 ? EXIT.findings : EXIT.ok,
    text: paragraphs([...renderChanges(changes, file), list('Notes', notes)]),
    json: { formatVersion, file, changes, notes },
  };
}

/** `--server` renews one server, and the file's others stay as they are. */
function withOtherServers(fresh: Snapshot, { out, server }: Command): Snapshot {
  if (server === undefined || !existsSync(out)) return fresh;
  const old = readSnapshot(out, 'Write all of it again, without --server.');
  const servers = pairByKey(old.servers, fresh.servers).map(([id, was, is]) => [
    id,
    id === server ? is : was,
  ]);
  return { ...fresh, servers: Object.fromEntries(servers) };
}

async function write(command: Command): Promise<CommandResult> {
  const { out: file } = command;
  const report = await readReport(command);
  const { formatVersion, notes, servers } = report;
  writeSnapshot(file, withOtherServers(takeSnapshot(report), command));
  const counts = KINDS.map((kind) => [kind, countEntries(servers, kind)]);
  return {
    exitCode: EXIT.ok,
    text: paragraphs([`Wrote ${file}: ${summarize(servers)}.`, list('Notes', notes)]),
    json: { formatVersion, file, ...Object.fromEntries(counts), notes },
  };
}

export const snapshot = (command: Command): Promise<CommandResult> =>
  command.check ? check(command) : write(command);
