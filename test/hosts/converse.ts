import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { newerNode } from '../../scripts/newer-tools.js';
import type { Host, ShownTool } from './host.interface.js';
import { startModel, type Step } from './scripted-model.js';

export const HOST_TIMEOUT_MS = 180_000;

const PROGRAMS = resolve('test/hosts/programs/node_modules');
const NODE = newerNode();
/** Stands in for the user's browser, and leaves the URL for the test to open. */
const BROWSER =
  '#!/bin/sh\nprintf %s "$1" > "$HOME/opening" && mv "$HOME/opening" "$HOME/opened"\n';

interface Server {
  url: string;
  token?: string;
}

const homes: string[] = [];
afterAll(() => {
  for (const home of homes) rmSync(home, { recursive: true, force: true, maxRetries: 3 });
});

function createHome(): string {
  const home = mkdtempSync(join(tmpdir(), 'mcp-host-'));
  homes.push(home);
  for (const folder of ['project', 'bin']) mkdirSync(join(home, folder));
  writeFileSync(join(home, 'bin/xdg-open'), BROWSER, { mode: 0o755 });
  return home;
}

/** util-linux's `script` runs a command in a terminal of its own, which closes when `script` ends. */
function inTerminal(line: string[]): string[] {
  const quoted = line.map((word) => `'${word.replaceAll("'", "'\\''")}'`);
  return ['script', '--quiet', '--return', '--command', quoted.join(' '), '/dev/null'];
}

/** Runs a host to its end, with none of this process's environment, and leaves no process behind. */
async function run(host: Host, server: Server, model: string, home: string, isSignIn = false) {
  const { args, env, files = {} } = host.launch({ ...server, model });
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(home, path)), { recursive: true });
    writeFileSync(join(home, path), text);
  }
  const program = join(PROGRAMS, host.program);
  const line = [NODE, program, ...(isSignIn ? host.signInArgs : args)];
  const [command, ...rest] = isSignIn && host.signsInAtTerminal ? inTerminal(line) : line;
  const child = spawn(command, rest, {
    cwd: join(home, 'project'),
    env: {
      HOME: home,
      PATH: `${home}/bin:${dirname(NODE)}:/usr/bin:/bin`,
      BROWSER: `${home}/bin/xdg-open`,
      HTTP_PROXY: model,
      HTTPS_PROXY: model,
      NO_PROXY: '127.0.0.1',
      ...env,
    },
    detached: true,
  });
  if (!isSignIn) child.stdin.end();
  let output = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream.on('data', (text: Buffer) => {
      output += text.toString();
      if (isSignIn && host.signInQuestion && text.includes(host.signInQuestion))
        child.stdin.write('y\n');
    });
  }
  const endGroup = () => {
    try {
      process.kill(-child.pid!, 'SIGKILL');
    } catch {
      // All of them have ended.
    }
  };
  const timer = setTimeout(endGroup, HOST_TIMEOUT_MS);
  const [code, signal] = await once(child, 'exit');
  clearTimeout(timer);
  endGroup();
  return { ending: signal ?? code, output };
}

/** Has a host sign in through OAuth, with `browse` as its user. Gives the home folder with its tokens. */
export async function signIn(host: Host, url: string, browse: (url: string) => Promise<void>) {
  const model = await startModel(host, []);
  const home = createHome();
  const opened = join(home, 'opened');
  let hasEnded = false;
  const running = run(host, { url }, model.url, home, true).finally(() => (hasEnded = true));
  // The run has a time limit, which ends this loop too.
  while (!hasEnded && !existsSync(opened)) await sleep(50);
  const [browsed, ran] = await Promise.allSettled([
    hasEnded || browse(readFileSync(opened, 'utf8')),
    running,
  ]);
  model.close();
  if (browsed.status === 'rejected') throw browsed.reason;
  if (ran.status === 'rejected') throw ran.reason;
  const { ending, output } = ran.value;
  if (ending !== 0 || !existsSync(opened))
    throw new Error(`${host.name} did not sign in, and ended with ${ending}:\n${output}`);
  return home;
}

/**
 * Runs a host against a server, with a model that takes these steps in turn. A step of several calls
 * gives their results, one a line. `opening` is the host's first request to the model.
 */
export async function converse<Name extends string>(
  host: Host,
  server: Server,
  steps: Record<Name, Step>,
  home = createHome(),
): Promise<{ tools: ShownTool[]; results: Record<Name, string>; opening: string }> {
  const names = Object.keys(steps);
  const model = await startModel(host, Object.values(steps));
  const { ending, output } = await run(host, server, model.url, home).finally(model.close);

  if (model.errors.length > 0) throw model.errors[0];
  if (ending !== 0 || model.taken.length !== names.length + 1) {
    const done = `${Math.max(model.taken.length - 1, 0)} of ${names.length} steps`;
    throw new Error(`${host.name} ended with ${ending} after ${done}:\n${output}`);
  }
  const { tools, results: texts } = model.turns.at(-1)!;
  const results: any = Object.fromEntries(
    names.map((name, at) => [name, texts.splice(0, model.taken[at].length).join('\n')]),
  );
  return { tools, results, opening: model.turns[0]!.request };
}
