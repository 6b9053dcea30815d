import { fork } from 'node:child_process';
import { existsSync, statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join, resolve } from 'node:path';
import { explainBundledNest } from './bundles.js';
import { CommandError, EXIT, type Command } from './command.js';
import { FORMAT_VERSION, type ProbeMessage, type Report } from './report.interface.js';

const PACKAGE = 'nestjs-mcp-controllers';
const STDERR = 2;

function checkFile(file: string): void {
  const example = 'Build the app, and pass the compiled file, such as dist/app.module.js.';
  if (/\.[cm]?ts$/.test(file)) throw new CommandError(`${file} is TypeScript. ${example}`);
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) {
    throw new CommandError(`There is no file ${file}. ${example}`);
  }
  const problem = explainBundledNest(file);
  if (problem) throw new CommandError(problem);
}

/** The probe of the app's own copy of this package, which resolves the app's Nest and peers. */
function findProbe(file: string): string {
  try {
    const manifest = createRequire(resolve(file)).resolve(`${PACKAGE}/package.json`);
    return join(dirname(manifest), 'dist/esm/cli/probe/main.js');
  } catch {
    throw new CommandError(`The app of ${file} does not have ${PACKAGE}. Install it there.`);
  }
}

/**
 * The app loads in a process of its own. Whatever it writes, even straight to a file descriptor,
 * goes to stderr; and neither its `process.exit()` nor its open sockets decide how the command ends.
 */
function probe(command: Command): Promise<ProbeMessage['nestjsMcp']> {
  const { file, timeoutSeconds, envFiles } = command;
  const execArgv = [...process.execArgv, ...envFiles.map((one) => `--env-file=${one}`)];
  const child = fork(findProbe(file), { execArgv, stdio: ['ignore', STDERR, STDERR, 'ipc'] });
  return new Promise((resolve, reject) => {
    let answer: ProbeMessage['nestjsMcp'] | undefined;
    let ending: string | undefined;
    const timer = setTimeout(() => {
      ending = `did not load within ${timeoutSeconds} s. Raise --timeout, or pass its root module.`;
      child.kill('SIGKILL');
    }, timeoutSeconds * 1000);
    child.on('message', (message) => (answer ??= (message as ProbeMessage | null)?.nestjsMcp));
    child.on('error', reject);
    child.on('close', (code, signal) => {
      clearTimeout(timer);
      if (answer) return resolve(answer);
      ending ??= `ended its process (${signal ?? `exit code ${code}`}) while it loaded. Its own output is on stderr.`;
      reject(new CommandError(`The app ${ending}`, EXIT.app));
    });
    child.send(command);
  });
}

export async function readReport(command: Command): Promise<Report> {
  checkFile(command.file);
  const missing = command.envFiles.find((file) => !existsSync(file));
  if (missing) throw new CommandError(`There is no file ${missing}, which --env-file names.`);
  const answer = await probe(command);
  if ('error' in answer) throw new CommandError(answer.error.message, answer.error.exitCode);
  if (answer.report.formatVersion !== FORMAT_VERSION) {
    throw new CommandError(
      `The app has another version of ${PACKAGE}. Run its own command, from its folder.`,
    );
  }
  return answer.report;
}
