// Installs the package into new apps outside the checkout, and uses it there.
// Usage: node scripts/check-install.js [part of a name, such as "nest11"] [a tarball to use]
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { apps } from '../test/install/apps.js';

const { name, version, peerDependenciesMeta } = JSON.parse(readFileSync('package.json', 'utf8'));
const WORK = mkdtempSync(join(tmpdir(), 'mcp-install-'));

// The SDK itself depends on OpenTelemetry's API.
const OPTIONAL = Object.keys(peerDependenciesMeta).filter((peer) => peer !== '@opentelemetry/api');

const COMPILER_OPTIONS = {
  module: 'nodenext',
  target: 'es2023',
  strict: true,
  isolatedModules: true,
  experimentalDecorators: true,
  emitDecoratorMetadata: true,
  skipLibCheck: true,
  rootDir: 'src',
  outDir: 'dist',
};

function run(cwd, command, ...args) {
  const line = [command, ...args].join(' ');
  const result = spawnSync(command, args, { cwd, encoding: 'utf8', timeout: 900_000 });
  if (result.status === 0) return console.log(`  ok  ${line.slice(0, 100)}`);
  console.error(result.error ?? result.stdout + result.stderr);
  console.error(`FAILED  ${line}\nThe files are kept in ${WORK}.`);
  process.exit(1);
}

function pack() {
  const tarball = join(WORK, `${name}-${version}.tgz`);
  run('.', 'npm', 'pack', '--pack-destination', WORK);
  run('.', 'npx', 'publint', '--strict', tarball);
  run('.', 'npx', 'attw', tarball);
  return tarball;
}

/** A repository of its own holds the working tree, so that both sources give the same code. */
function commit() {
  const repository = join(WORK, 'source.git');
  const git = (...args) => run('.', 'git', `--git-dir=${repository}`, '--work-tree=.', ...args);
  run('.', 'git', 'init', '--bare', repository);
  git('add', '--all');
  const author = ['-c', 'user.name=check', '-c', 'user.email=check@example.com'];
  git(...author, 'commit', '--no-gpg-sign', '-m', 'Check');
  return `git+${pathToFileURL(repository).href}`;
}

function scaffold(folder, { source, manifest, compilerOptions, isWholeProject }) {
  const write = (file, text) => writeFileSync(join(folder, file), text);
  mkdirSync(folder);
  write('package.json', JSON.stringify({ private: true, ...manifest }));
  if (isWholeProject) return cpSync(source, folder, { recursive: true });
  mkdirSync(join(folder, 'src'));
  write(
    'tsconfig.json',
    JSON.stringify({ compilerOptions: { ...COMPILER_OPTIONS, ...compilerOptions } }),
  );
  for (const file of readdirSync(source)) {
    const code = readFileSync(join(source, file), 'utf8');
    // A CommonJS app writes its own imports with no extension.
    const adapted = manifest.type === 'module' ? code : code.replace(/(from '\..*)\.js'/g, "$1'");
    write(`src/${file.replace('app.check.', 'app.spec.')}`, adapted);
  }
}

function check(folder, app, source) {
  scaffold(folder, app);
  run(folder, 'npm', 'install', source, ...app.packages, '--no-audit', '--no-fund');
  const optional = app.withoutOptionalPeers ? OPTIONAL : [];
  for (const absent of [...(app.without ?? []), ...optional]) {
    assert.ok(
      !existsSync(join(folder, 'node_modules', absent)),
      `${absent} came with the install.`,
    );
  }
  // A whole project has a build of its own among its commands.
  if (!app.isWholeProject) {
    run(folder, 'npx', 'tsc');
    run(folder, 'node', 'dist/main.js');
  }
  for (const command of app.commands) run(folder, ...command);
}

const [only = '', tarball] = process.argv.slice(2);
const checks = apps
  .flatMap((app) => app.from.map((from) => ({ app, from, title: `${app.name}-from-${from}` })))
  .filter(({ title }) => title.includes(only));
assert.ok(checks.length > 0, 'No app matches the argument.');

console.log('The package');
const sources = {
  tarball: tarball ? resolve(tarball) : pack(),
  git: checks.some(({ from }) => from === 'git') && commit(),
};
for (const { app, from, title } of checks) {
  console.log(title);
  check(join(WORK, title), app, sources[from]);
}
rmSync(WORK, { recursive: true });
