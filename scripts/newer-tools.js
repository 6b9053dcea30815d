// The official conformance suite and the Inspector need a newer Node than this library does, so
// they have a package of their own, in test/conformance, that is installed on first use.
import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join, resolve } from 'node:path';

const MIN_NODE = 22;
// Scripts and tests run from the root of the repository.
const FOLDER = resolve('test/conformance');

function describeNode(command) {
  const script = 'JSON.stringify([process.execPath, parseInt(process.versions.node)])';
  const { status, stdout } = spawnSync(command, ['-p', script], { encoding: 'utf8' });
  return status === 0 ? JSON.parse(stdout) : [];
}

/** The running Node if it is new enough, else the one that CONFORMANCE_NODE names. */
export function newerNode() {
  if (parseInt(process.versions.node) >= MIN_NODE) return process.execPath;
  const named = process.env.CONFORMANCE_NODE;
  const [path, major] = named ? describeNode(named) : [];
  if (major >= MIN_NODE) return path;
  const found = !named ? 'is not set' : major ? `is Node ${major}` : 'names nothing that runs';
  throw new Error(
    `The official MCP tools and the hosts need Node ${MIN_NODE} or later. This is Node ${process.versions.node}, and CONFORMANCE_NODE ${found}. Run a newer Node, or set CONFORMANCE_NODE to the path of its executable.`,
  );
}

/** npm and the tools start `node` by name. */
export const withNode = (node) => ({
  ...process.env,
  PATH: dirname(node) + delimiter + process.env.PATH,
});

/** Installs the package in `folder`, unless its lock file is as it was at the last install. */
export function install(folder, env) {
  const lock = readFileSync(join(folder, 'package-lock.json'), 'utf8');
  const installed = join(folder, 'node_modules/.installed-lock');
  if (existsSync(installed) && readFileSync(installed, 'utf8') === lock) return;
  execFileSync('npm', ['ci', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund'], {
    cwd: folder,
    env,
    stdio: ['ignore', 'ignore', 'inherit'],
  });
  writeFileSync(installed, lock);
}

/**
 * How to spawn a command of test/conformance/package.json, such as `conformance` or
 * `mcp-inspector`: `spawn(command, [...args, ...yours], { env })`.
 */
export function newerTool(bin) {
  const command = newerNode();
  const env = withNode(command);
  install(FOLDER, env);
  return { command, args: [join(FOLDER, 'node_modules/.bin', bin)], env };
}
