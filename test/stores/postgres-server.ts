import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { eventually, freePort } from '../production/support.js';

const { hasPostgres, prepareCluster } = require('./postgres-cluster.cjs');

export const describeWithPostgres = hasPostgres ? describe : describe.skip;

const cleanups: (() => unknown)[] = [];
afterAll(async () => {
  for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
});

/** A real PostgreSQL on a free loopback port, not yet started. It is removed with the test file. */
export async function createPostgres() {
  const port = await freePort();
  const { program, options, remove } = await prepareCluster();
  cleanups.push(remove);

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
      child = spawn(program, settings, options);
      let output = '';
      child.stderr!.on('data', (text) => (output += text));
      await eventually(() => expect(output).toContain('ready to accept connections'));
    },
  };
}
