import { spawnSync } from 'node:child_process';
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

const project = require('./project.cjs').createProject('module');
afterAll(() => project.remove());

const app = project.add(
  'app.module.js',
  `import { Module } from '@nestjs/common';
  import { defineTool, McpModule } from 'nestjs-mcp-controllers';
  const tools = [defineTool({ name: 'ping', execute: () => 1 })];
  const skills = process.env.NO_SKILLS ? [] : ['./skills'];
  @Module({ imports: [McpModule.forRoot({ allowUnauthenticated: true, tools, skills })] })
  export class AppModule {}`,
);
const pathOf = (name: string) => join(project.folder, name);
const run = (line: string, env = {}) =>
  spawnSync(process.execPath, [project.bin, ...line.split(' ')], {
    cwd: project.folder,
    env: { ...process.env, ...env },
    encoding: 'utf8',
    timeout: 50_000,
  });
function write(name: string, text: string) {
  mkdirSync(dirname(pathOf(name)), { recursive: true });
  writeFileSync(pathOf(name), text);
}
const writeSkill = (name: string, more = 'description: Old') =>
  write(`skills/${name}/SKILL.md`, `---\nname: ${name}\n${more}\n---\n`);

beforeEach(() => {
  rmSync(pathOf('skills'), { recursive: true, force: true });
  writeSkill('refunds');
  writeSkill('triage');
  write('skills/triage/notes/old.md', 'Note');
});

it('inspect lists the skills, and fails on a folder that would stop the boot', () => {
  const { stdout } = run(`inspect ${app}`);
  expect(stdout).toContain('1 tool, 0 resources, 0 prompts, 2 skills.');
  expect(stdout).toMatch(/SKILL +FOLDER +FILES +SIZE\nrefunds .*\ntriage +skills.triage +2 +42 B/);

  rmSync(pathOf('skills'), { recursive: true });
  const failed = run(`inspect ${app}`);
  expect(failed.stderr).toMatch(/`skills` lists ".\/skills", but .* does not exist/);
  expect(failed.status).not.toBe(0);
});

it('the snapshot tells how the skills have changed', () => {
  run(`snapshot ${app}`);
  expect(run(`snapshot ${app} --check`).status).toBe(0);

  rmSync(pathOf('skills'), { recursive: true });
  writeSkill('audit');
  writeSkill('triage', 'description: New\nmetadata: { audience: all }');
  write('skills/triage/new.md', '');
  const { changes } = JSON.parse(run(`snapshot ${app} --check --json`).stdout);
  expect(changes.map((one: any) => `${one.effect} ${one.subject}: ${one.message}`)).toEqual([
    'widens skill audit: is new (SKILL.md)',
    'breaks skill refunds: was removed',
    'other skill triage: description changed from "Old" to "New"',
    'widens skill triage: metadata changed from none to {"audience":"all"}',
    'widens skill triage: new.md is new',
    'other skill triage: notes/old.md was removed',
  ]);
});

it('the snapshot of a server without skills has no key for them, and sees the first one', () => {
  run(`snapshot ${app}`, { NO_SKILLS: '1' });
  expect(readFileSync(pathOf('mcp.snapshot.json'), 'utf8')).not.toContain('skills');
  const { status, stdout } = run(`snapshot ${app} --check`);
  expect([status, stdout]).toEqual([1, expect.stringContaining('skill refunds: is new')]);
});
