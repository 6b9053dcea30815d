import { execFileSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const reportsIn = (folder: string) =>
  readdirSync(folder).filter((name) => name.endsWith('.api.md'));
const read = (folder: string, name: string) => readFileSync(join(folder, name), 'utf8');

const current = mkdtempSync(join(tmpdir(), 'api-report-'));
beforeAll(() => {
  execFileSync(process.execPath, ['scripts/api-report.js', current], { stdio: 'inherit' });
}, 300_000);
afterAll(() => rmSync(current, { recursive: true }));

it('has a report for each entry point', () => {
  expect(reportsIn(__dirname)).toEqual(reportsIn(current));
});

describe.each(reportsIn(__dirname))('%s', (name) => {
  it('describes the public API (after a deliberate change: npm run api:update)', () => {
    expect(read(current, name)).toBe(read(__dirname, name));
  });

  it('holds no `any`', () => {
    const lines = read(current, name).split('\n');
    expect(lines.filter((line) => /\bany\b/.test(line.replace(/\/\/.*/, '')))).toEqual([]);
  });
});

it('takes no type of the root entry point from an optional peer', () => {
  const optional = Object.keys(JSON.parse(read('.', 'package.json')).peerDependenciesMeta);
  const report = read(current, 'root.api.md');
  expect(optional.filter((peer) => report.includes(`'${peer}`))).toEqual([]);
});
