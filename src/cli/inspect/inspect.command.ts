import { EXIT, type Command, type CommandResult } from '../command.js';
import { readReport } from '../read-report.js';
import { renderReport } from './render-report.js';

export async function inspect(command: Command): Promise<CommandResult> {
  const report = await readReport(command);
  const hasUnguarded = report.servers.some(({ tools }) => tools.some((tool) => tool.unguarded));
  const exitCode = command.strict && hasUnguarded ? EXIT.findings : EXIT.ok;
  return { exitCode, text: renderReport(report), json: report };
}
