import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { newerNode } from '../../scripts/newer-tools.js';
import type { Host, ShownTool } from './host.interface.js';
import { startModel, type Step } from './scripted-model.js';

export const HOST_TIMEOUT_MS = 180_000;

const PROGRAMS = resolve('test/hosts/programs/node_modules');
const NODE = newerNode();

/** Runs a program to its end, and leaves none of its processes behind. */
async function run(args: string[], cwd: string, env: Record<string, string>) {
  const child = spawn(NODE, args, { cwd, env, detached: true, stdio: ['ignore', 'pipe', 'pipe'] });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (output += text));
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

/**
 * Runs a host against a server, with a model that makes these calls in turn. The host has a new
 * home folder and none of this process's environment. `opening` is its first request to the model.
 */
export async function converse<Name extends string>(
  host: Host,
  server: { url: string; token: string },
  steps: Record<Name, Step>,
): Promise<{ tools: ShownTool[]; results: Record<Name, string>; opening: string }> {
  const names = Object.keys(steps);
  const model = await startModel(host, Object.values(steps));
  const home = mkdtempSync(join(tmpdir(), 'mcp-host-'));
  try {
    const { args, env, files = {} } = host.launch({ ...server, model: model.url });
    for (const [path, text] of Object.entries(files)) {
      mkdirSync(dirname(join(home, path)), { recursive: true });
      writeFileSync(join(home, path), text);
    }
    const project = join(home, 'project');
    mkdirSync(project);
    const { ending, output } = await run([join(PROGRAMS, host.program), ...args], project, {
      HOME: home,
      PATH: `${dirname(NODE)}:/usr/bin:/bin`,
      HTTP_PROXY: model.url,
      HTTPS_PROXY: model.url,
      NO_PROXY: '127.0.0.1',
      ...env,
    });

    if (model.errors.length > 0) throw model.errors[0];
    const last = model.turns.at(-1);
    if (ending !== 0 || last?.results.length !== names.length) {
      const done = `${last?.results.length ?? 0} of ${names.length} calls`;
      throw new Error(`${host.name} ended with ${ending} after ${done}:\n${output}`);
    }
    const results: any = Object.fromEntries(names.map((name, at) => [name, last.results[at]]));
    return { tools: last.tools, results, opening: model.turns[0]!.request };
  } finally {
    model.close();
    rmSync(home, { recursive: true, force: true, maxRetries: 3 });
  }
}
