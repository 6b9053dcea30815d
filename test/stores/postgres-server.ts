import { execFile, spawn, spawnSync, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import {
  chownSync,
  cpSync,
  existsSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { eventually, freePort } from '../production/support.js';

const initdb = process.env
  .PATH!.split(delimiter)
  .map((folder) => join(folder, 'initdb'))
  .find(existsSync);
export const describeWithPostgres = initdb ? describe : describe.skip;

// PostgreSQL refuses to run as root, so root runs it as `nobody`.
const user = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : undefined;

const cleanups: (() => unknown)[] = [];
afterAll(async () => {
  for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
});

/** The folder of the programs: their own, or a copy where `nobody` cannot enter theirs. */
function reachablePrograms(folder: string) {
  const bin = dirname(realpathSync(initdb!));
  if (spawnSync(join(bin, 'initdb'), ['--version'], { ...user, cwd: folder }).status === 0)
    return bin;
  const prefix = dirname(bin);
  for (const part of ['bin/initdb', 'bin/postgres', 'lib', 'share'])
    cpSync(join(prefix, part), join(folder, part), { recursive: true, verbatimSymlinks: true });
  // conda writes its prefix into each program. The copies get theirs, padded to the same length.
  const written = Buffer.from(prefix).toString('latin1');
  for (const program of ['initdb', 'postgres'].map((name) => join(folder, 'bin', name))) {
    const code = readFileSync(program, 'latin1');
    writeFileSync(program, code.replaceAll(written, folder.padEnd(written.length, '/')), 'latin1');
  }
  return join(folder, 'bin');
}

/** A real PostgreSQL on a free loopback port, not yet started. It is removed with the test file. */
export async function createPostgres() {
  const port = await freePort();
  const folder = mkdtempSync(join(user ? '/tmp' : tmpdir(), 'pg'));
  cleanups.push(() => rmSync(folder, { recursive: true }));
  if (user) chownSync(folder, user.uid, user.gid);
  const bin = reachablePrograms(folder);
  const options = { ...user, cwd: folder, env: { TZ: 'GMT' } };
  const cluster = ['-D', 'data', '-U', 'postgres', '-A', 'trust', '-E', 'UTF8', '--no-sync'];
  await promisify(execFile)(join(bin, 'initdb'), cluster, options);

  let child: ChildProcess | undefined;
  const stop = async () => {
    // A fast shutdown, which also ends the server's own children.
    if (child?.exitCode === null && child.kill('SIGINT')) await once(child, 'exit');
  };
  cleanups.push(stop);
  return {
    url: `postgres://postgres@127.0.0.1:${port}/postgres`,
    port,
    stop,
    async start() {
      const settings = ['-D', 'data', '-h', '127.0.0.1', '-p', `${port}`, '-k', '', '-F'];
      child = spawn(join(bin, 'postgres'), settings, options);
      let output = '';
      child.stderr!.on('data', (text) => (output += text));
      await eventually(() => expect(output).toContain('ready to accept connections'));
    },
  };
}
