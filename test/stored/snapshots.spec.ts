import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

const project = require('../cli/project.cjs').createProject('module');
beforeAll(() => project.build(join(__dirname, 'app')));
afterAll(() => project.remove());

function check(commit: string) {
  const file = join(__dirname, commit, 'mcp.snapshot.json');
  const line = [project.bin, 'snapshot', 'dist/app.module.js', '--check', '--json', '--out', file];
  const { status, stdout } = spawnSync(process.execPath, line, { cwd: project.folder });
  return { status, ...JSON.parse(String(stdout)), stored: JSON.parse(readFileSync(file, 'utf8')) };
}

it('finds that the snapshot of 9deed28 still matches its app', () => {
  expect(check('9deed28')).toMatchObject({ status: 0, changes: [] });
});

it('reads every tool in the snapshot of d2e5666, which is of another app', () => {
  const { status, changes, stored } = check('d2e5666');
  const tools = Object.keys(stored.servers.default.tools).map((name) => `tool ${name}`);
  expect([status, tools.length > 3]).toEqual([1, true]);
  expect(changes.map(({ subject }: any) => subject)).toEqual(expect.arrayContaining(tools));
});
