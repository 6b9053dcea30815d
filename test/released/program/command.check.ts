// The nestjs-mcp command, and the snapshot that the release wrote.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { readFileSync, rmSync } from 'node:fs';
import { test } from 'node:test';
import { namesOf } from './support.js';

const MODULE = 'dist/app.js --export AppModule';
const FACTORY = 'dist/app.js --export createApp';
const read = (path: string) => JSON.parse(readFileSync(path, 'utf8'));

function run(line: string) {
  const { status, stdout } = spawnSync(
    process.execPath,
    ['node_modules/.bin/nestjs-mcp', ...line.split(' ')],
    { encoding: 'utf8', timeout: 120_000 },
  );
  return { status, stdout, json: () => JSON.parse(stdout) };
}

test('--help and --version', () => {
  const { version } = read('node_modules/nestjs-mcp-controllers/package.json');
  for (const flag of ['--version', '-v']) assert.equal(run(flag).stdout, `${version}\n`);
  for (const flag of ['--help', '-h', 'help'])
    assert.match(run(flag).stdout, /nestjs-mcp inspect <file>/);
  const { status, json } = run('inspect --json');
  assert.deepEqual([status, typeof json().error.message], [2, 'string']);
});

test('inspect', () => {
  const { status, json } = run(`inspect ${MODULE} --all --strict --json --timeout 100`);
  const { formatVersion, source, servers, otherRoutes } = json();
  assert.deepEqual([status, formatVersion, source], [1, 1, 'module']);
  assert.deepEqual(namesOf(servers[0].tools.filter((tool: any) => tool.unguarded)), ['rename']);
  const { route, handler, guards, scopes, confirm } = servers[0].tools.find(
    (tool: any) => tool.name === 'remove_note',
  );
  assert.deepEqual(
    [route, handler, guards, scopes, confirm],
    ['DELETE /notes/:id', 'NotesController.remove', ['UserGuard'], ['notes:write'], true],
  );
  assert.deepEqual(
    otherRoutes.map((one: any) => one.route),
    ['GET /notes/readme'],
  );

  const second = run(`inspect ${FACTORY} --server second --strict`);
  assert.deepEqual(
    [second.status, /find_note/.test(second.stdout), /remove_note/.test(second.stdout)],
    [0, true, false],
  );
  assert.equal(run(`inspect ${MODULE} --timeout 0.001`).status, 3);
});

test("the release's snapshot still matches", () => {
  const { status, json } = run(`snapshot ${FACTORY} --check --out data/mcp.snapshot.json --json`);
  assert.deepEqual([json().changes, status], [[], 0]);
});

test('snapshot writes a file, and --check finds a difference', (t) => {
  t.after(() => rmSync('mcp.snapshot.json'));
  assert.equal(run(`snapshot ${FACTORY} --server second`).status, 0);
  const { formatVersion, servers } = read('mcp.snapshot.json');
  assert.deepEqual(
    [formatVersion, Object.keys(servers), Object.keys(servers.second.tools)],
    [1, ['second'], ['find_note']],
  );
  const { status, json } = run(`snapshot ${FACTORY} --check --json`);
  assert.deepEqual([status, json().changes[0].effect], [1, 'widens']);
});
