// Finds the build and the Node binaries, installs the peer, and says what a run ran on.
import { execFileSync, execSync } from 'node:child_process';
import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { createRequire } from 'node:module';
import { availableParallelism, cpus, totalmem, type } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

const BENCH = dirname(fileURLToPath(import.meta.url));
export const ROOT = dirname(BENCH);
export const OUTPUT = join(ROOT, '.cache/bench');

const SHARED = [
  '@nestjs/common',
  '@nestjs/core',
  '@modelcontextprotocol/server',
  'express',
  'fastify',
  'class-validator',
  'class-transformer',
  'zod',
  'rxjs',
  'reflect-metadata',
];

export const readJson = (...path) => JSON.parse(readFileSync(join(...path), 'utf8'));

function versionOf(folder, name) {
  const file = join(folder, 'node_modules', name, 'package.json');
  return existsSync(file) ? readJson(file).version : undefined;
}

export function findBuild(folder) {
  const entry = ['esm/index.js', 'index.js'].map((file) => resolve(folder, file)).find(existsSync);
  if (!entry) throw new Error(`No build in ${folder}. Run npm run build, or pass --dist.`);
  return entry;
}

export function installPeer() {
  const wanted = Object.entries(readJson(BENCH, 'package.json').dependencies);
  if (wanted.every(([name, version]) => versionOf(BENCH, name) === version)) return;
  execSync('npm ci --legacy-peer-deps --ignore-scripts', { cwd: BENCH, stdio: 'inherit' });
}

export function checkSingleCopies(dist) {
  const users = [dist, join(BENCH, 'node_modules/@rekog/mcp-nest/package.json')];
  for (const name of SHARED) {
    for (const user of users) {
      const folders = createRequire(user).resolve.paths(name);
      const found = folders.find((folder) => existsSync(join(folder, name)));
      if (found && realpathSync(found) === realpathSync(join(ROOT, 'node_modules'))) continue;
      throw new Error(`${user} must use the root's ${name}, but finds ${found ?? 'none'}.`);
    }
  }
}

export function findNodes(paths) {
  const nodes = paths.map((path) => {
    const version = execFileSync(path, ['-p', 'process.versions.node'], { encoding: 'utf8' });
    return [version.trim(), { path, version: version.trim() }];
  });
  return [...new Map(nodes).values()];
}

export function describeEnvironment() {
  const memory = `${Math.round(totalmem() / 2 ** 30)} GiB`;
  return {
    hardware: `${availableParallelism()} cores of ${cpus()[0].model.trim()}, ${memory}, ${type()}`,
    versions: {
      [readJson(ROOT, 'package.json').name]: readJson(ROOT, 'package.json').version,
      '@rekog/mcp-nest': versionOf(BENCH, '@rekog/mcp-nest'),
      ...Object.fromEntries(SHARED.map((name) => [name, versionOf(ROOT, name)])),
    },
  };
}
