import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { CommandError, EXIT, type CommandResult, type TypesCommand } from '../command.js';
import { formatCount, list, paragraphs } from '../layout.js';
import { findDefaultProject, openProject } from './compiler.js';
import { readTypes } from './read-types.js';
import { isTypesFile, writeTypes } from './write-types.js';

function chooseOutput(project: string, out: string | undefined): string {
  const folder = join(dirname(project), 'src');
  if (out === undefined && !existsSync(folder)) {
    throw new CommandError(
      `There is no folder ${folder} for mcp.types.ts. In a monorepo, pass one app's tsconfig with --project, such as apps/api/tsconfig.app.json. Or name the file with --out.`,
    );
  }
  if (out !== undefined && !/\.[cm]?ts$/.test(out)) {
    throw new CommandError('--out must name a TypeScript file, such as src/mcp.types.ts.');
  }
  return out ?? join(folder, 'mcp.types.ts');
}

/** Git may have changed the line endings, and an editor may have added a byte order mark. */
function readExisting(file: string): string | undefined {
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) return undefined;
  return readFileSync(file, 'utf8')
    .replace(/^\uFEFF/, '')
    .replaceAll('\r\n', '\n');
}

function save(file: string, text: string, existing: string | undefined): void {
  // Writing the same text again would restart `nest start --watch`.
  if (text === existing) return;
  if (existing?.trim() && !isTypesFile(existing)) {
    throw new CommandError(`${file} holds other code, which would be lost. Pass another --out.`);
  }
  try {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text);
  } catch (error) {
    throw new CommandError(`Cannot write ${file}: ${(error as Error).message}`);
  }
}

async function readProject(project: string): Promise<ReturnType<typeof readTypes>> {
  const compiler = await openProject(project);
  try {
    return readTypes(compiler);
  } finally {
    compiler.close();
  }
}

export async function types(command: TypesCommand): Promise<CommandResult> {
  const project = command.project ?? findDefaultProject();
  const { file, unread } = await readProject(project);
  if (file.controllers.length === 0) {
    throw new CommandError(
      `The files of ${project} have no routes. If it only refers to other projects, as in Nx, pass the app's own with --project, such as ${join(dirname(project), 'tsconfig.app.json')}. Check too that the app's packages are installed.`,
    );
  }
  const out = chooseOutput(project, command.out);
  const text = writeTypes(file);
  const existing = readExisting(out);
  const isCurrent = text === existing;
  if (!command.check) save(out, text, existing);

  const handlers = file.controllers.flatMap((controller) => controller.handlers).length;
  const outcome = isCurrent
    ? `${out} is up to date: ${formatCount(handlers, 'handler')}.`
    : command.check
      ? `${out} is ${existing === undefined ? 'missing' : 'out of date'}. Run this command without --check.`
      : `Wrote ${out}: ${formatCount(handlers, 'handler')}.`;
  const gaps = unread.map(
    ({ handler, parameter, location, reason }) =>
      `${parameter} of ${handler} (${location}): ${reason}.`,
  );
  return {
    exitCode: command.check && !isCurrent ? EXIT.findings : EXIT.ok,
    text: paragraphs([
      outcome,
      list('Not read, so any value is accepted unless a decorator or an option describes it', gaps),
    ]),
    json: { formatVersion: file.formatVersion, file: out, changed: !isCurrent, handlers, unread },
  };
}
