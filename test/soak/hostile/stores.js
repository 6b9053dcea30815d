import { spawn } from 'node:child_process';
import { once } from 'node:events';

import { createServer } from 'node:net';
import { prepareCluster } from '../../stores/postgres-cluster.cjs';

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await new Promise((resolve) => server.close(resolve));
  return port;
}

/** Starts a server, and waits until it says that it is ready. */
function launch(program, args, options) {
  const child = spawn(program, args, options);
  process.on('exit', () => child.kill('SIGKILL'));
  return new Promise((resolve, reject) => {
    const onOutput = (text) => /ready to accept connections/i.test(text) && resolve(child);
    child.stdout.on('data', onOutput);
    child.stderr.on('data', onOutput);
    child.on('error', reject).on('exit', () => reject(new Error(`${program} did not start.`)));
  });
}

const end = (child, signal) => child.kill(signal) && once(child, 'exit');

/** Each gives the `url` for the app, and `stop()`. */
export const STORES = {
  memory: async () => ({ url: 'memory', stop() {} }),

  async redis() {
    const port = await freePort();
    const start = () =>
      launch('redis-server', ['--bind', '127.0.0.1', '--port', port, '--save', '']);
    let child = await start();
    return {
      url: `redis://127.0.0.1:${port}`,
      signal: (signal) => child.kill(signal),
      async restart() {
        await end(child, 'SIGKILL');
        child = await start();
      },
      stop: () => end(child, 'SIGKILL'),
    };
  },

  async postgres() {
    const port = await freePort();
    const { program, options, remove } = await prepareCluster();
    const args = ['-D', 'data', '-h', '127.0.0.1', '-p', port, '-k', '', '-F'];
    const child = await launch(
      program,
      [...args, '-c', 'default_transaction_isolation=serializable'],
      options,
    );
    return {
      url: `postgres://postgres@127.0.0.1:${port}/postgres`,
      stop: () => end(child, 'SIGINT').then(remove),
    };
  },
};
