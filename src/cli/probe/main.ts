import { setTimeout as sleep } from 'node:timers/promises';
import type { Command } from '../command.js';
import type { ProbeMessage } from '../report.interface.js';
import { describeApp } from './describe-app.js';
import { describeFailure } from './failure.js';
import { loadApp, type LoadedApp } from './load-app.js';

const CLOSE_MS = 5_000;

async function probe(command: Command): Promise<void> {
  let loaded: LoadedApp | undefined;
  let nestjsMcp: ProbeMessage['nestjsMcp'];
  try {
    loaded = await loadApp(command);
    nestjsMcp = { report: await describeApp(loaded, command) };
  } catch (error) {
    nestjsMcp = { error: describeFailure(error) };
  }
  await new Promise((sent) => process.send!({ nestjsMcp }, sent));
  if (loaded?.source === 'app') {
    await Promise.race([loaded.app.close().catch(console.error), sleep(CLOSE_MS)]);
  }
  process.exit();
}

process.once('message', (command) => void probe(command as Command));
// The command was killed.
process.once('disconnect', () => process.exit());
