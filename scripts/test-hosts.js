// Runs real MCP hosts against the sample. The first run installs them, in test/hosts/programs.
// Usage: node scripts/test-hosts.js [Jest's arguments, such as -t Codex]
import { spawnSync } from 'node:child_process';
import { createRequire } from 'node:module';
import { install, newerNode, withNode } from './newer-tools.js';

// Runs the command that follows it in a network namespace, which has nothing but loopback.
const ISOLATE = ['unshare', '-rn', 'sh', '-c', 'ip link set lo up && exec "$@"', 'sh'];

const run = ([command, ...args], stdio) => spawnSync(command, args, { stdio }).status ?? 1;

install('test/hosts/programs', withNode(newerNode()));

const canIsolate = run([...ISOLATE, 'true'], 'ignore') === 0;
console.log(
  canIsolate
    ? 'The hosts run in a network namespace with only loopback.'
    : 'No network namespace can be made here. Only their proxy settings keep the hosts on loopback.',
);
const jest = [process.execPath, createRequire(import.meta.url).resolve('jest/bin/jest')];
const args = ['--config', 'test/hosts/jest.config.js', ...process.argv.slice(2)];
process.exitCode = run([...(canIsolate ? ISOLATE : []), ...jest, ...args], 'inherit');
