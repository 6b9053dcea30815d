#!/usr/bin/env node
import { realpathSync } from 'node:fs';
import { createRequire } from 'node:module';
import { CommandError, EXIT, type CommandResult } from './command.js';
import { HELP } from './help.js';
import { inspect } from './inspect/inspect.command.js';
import { parseCommand } from './parse-command.js';
import { readReport } from './read-report.js';
import { snapshot } from './snapshot/snapshot.command.js';
import { types } from './types/types.command.js';

async function run(args: string[]): Promise<CommandResult> {
  const command = parseCommand(args);
  if (command === 'help') return { exitCode: EXIT.ok, text: HELP, json: { help: HELP } };
  if (command === 'version') {
    const { version } = createRequire(realpathSync(process.argv[1]!))('../../../package.json');
    return { exitCode: EXIT.ok, text: version, json: { version } };
  }
  if (command.name === 'types') return types(command);
  if (command.name === 'scaffold') {
    const { scaffold = '', formatVersion } = await readReport(command);
    return { exitCode: EXIT.ok, text: scaffold, json: { formatVersion, scaffold } };
  }
  return command.name === 'inspect' ? inspect(command) : snapshot(command);
}

async function main(args: string[]): Promise<void> {
  // Read apart from the rest, so that a usage error is JSON too.
  const asJson = args.includes('--json');
  try {
    const { exitCode, text, json } = await run(args);
    process.exitCode = exitCode;
    console.log(asJson ? JSON.stringify(json, null, 2) : text);
  } catch (error) {
    const isKnown = error instanceof CommandError;
    process.exitCode = isKnown ? error.exitCode : EXIT.app;
    const message = isKnown ? error.message : String((error as Error).stack);
    if (asJson) console.log(JSON.stringify({ error: { message } }, null, 2));
    else console.error(`nestjs-mcp: ${message}`);
  }
}

void main(process.argv.slice(2));
