// The suite's authorization-server scenarios. They run together: the second needs the first's result.
import { fork, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { createInterface } from 'node:readline';

/** `check` starts the ids of a scenario's checks. */
export const LOGIN_SCENARIOS = [
  { name: 'authorization-server-metadata-endpoint', check: 'authorization-server-metadata' },
  { name: 'authorization-code-grant', check: 'authorization-code-grant' },
];

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return String(port);
}

/** Runs them against the fixture, writes their checks to `folder`, and gives the suite's output. */
export async function runLoginScenarios({ command, args, env }, fixture, folder) {
  const server = fork(fixture, [await freePort()]);
  const exited = once(server, 'exit');
  const [target] = await Promise.race([once(server, 'message'), exited.then(() => [])]);
  if (!target) throw new Error('The login fixture did not start.');

  const { issuer, resource, clientId } = target;
  const options = ['--url', issuer, '--resource', resource, `--client-id=${clientId}`];
  const suite = spawn(
    command,
    [...args, 'authorization', ...options, '--port', await freePort(), '-o', folder],
    { env, stdio: ['ignore', 'pipe', 'inherit'] },
  );
  // With no user left, the suite would wait five minutes.
  void exited.then(() => suite.kill());
  let output = '';
  for await (const line of createInterface(suite.stdout)) {
    output += `${line}\n`;
    if (line.startsWith(`${issuer}/authorize?`)) server.send(line);
  }
  server.kill();
  await exited;
  return output;
}
