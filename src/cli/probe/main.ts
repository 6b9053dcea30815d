import { within } from '../../common/within.js';
import type { Command } from '../command.js';
import { FORMAT_VERSION, type ProbeMessage, type Report } from '../report.interface.js';
import { describeApp } from './describe-app.js';
import { describeFailure } from './failure.js';
import { loadApp, type LoadedApp } from './load-app.js';
import { scaffold } from './scaffold.js';

const CLOSE_MS = 5_000;

async function describeScaffold(loaded: LoadedApp, command: Command): Promise<Report> {
  const empty = { formatVersion: FORMAT_VERSION, source: loaded.source, notes: [], servers: [] };
  return { ...empty, scaffold: await scaffold(loaded, command) };
}

async function probe(command: Command): Promise<void> {
  let loaded: LoadedApp | undefined;
  let nestjsMcp: ProbeMessage['nestjsMcp'];
  try {
    loaded = await loadApp(command);
    nestjsMcp = {
      report: await (command.name === 'scaffold' ? describeScaffold : describeApp)(loaded, command),
    };
  } catch (error) {
    nestjsMcp = { error: describeFailure(error) };
  }
  await new Promise((sent) => process.send!({ nestjsMcp }, sent));
  if (loaded?.source === 'app') {
    await within(CLOSE_MS, loaded.app.close().catch(console.error));
  }
  process.exit();
}

process.once('message', (command) => void probe(command as Command));
// The command was killed.
process.once('disconnect', () => process.exit());
