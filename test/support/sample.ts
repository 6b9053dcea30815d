import { execFile, spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, rmSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { promisify } from 'node:util';

export const SAMPLE_BUILD = resolve(`.cache/sample-${process.pid}`);
export const sampleEntry = (name: string) => `${SAMPLE_BUILD}/sample/src/${name}.js`;
// The tests write, so they stay on the embedded database.
export const sampleEnv = { ...process.env, DATABASE_URL: '', PORT: '0', SEARCH: '' };

const servers: ChildProcess[] = [];
afterAll(async () => {
  for (const server of servers) if (server.kill()) await once(server, 'exit');
  rmSync(SAMPLE_BUILD, { recursive: true, force: true });
});

/** The library is compiled with the sample, so that a stale dist/ cannot decide the outcome. */
async function build() {
  const tsc = require.resolve('typescript/bin/tsc');
  const flags = ['--noEmit', 'false', '--noCheck', '--outDir', SAMPLE_BUILD];
  await promisify(execFile)(process.execPath, [tsc, '-p', 'sample', ...flags]);
  const manifest = { name: 'nestjs-mcp-controllers', type: 'module', exports: './src/index.js' };
  writeFileSync(`${SAMPLE_BUILD}/package.json`, JSON.stringify(manifest));
  for (const path of ['sample/skills', 'sample/views', 'src/scripts/bundled.js'])
    cpSync(path, `${SAMPLE_BUILD}/${path}`, { recursive: true });
}
let built: Promise<void> | undefined;

/** The sample as `npm start` runs it, with an admin's token. It ends when the test file does. */
export async function startSample(env = {}): Promise<{ url: string; token: string }> {
  await (built ??= build());
  const server = spawn(process.execPath, [sampleEntry('main')], {
    env: { ...sampleEnv, ...env },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  servers.push(server);
  let printed = '';
  return new Promise((done, fail) => {
    server.once('exit', () => fail(new Error(`The sample ended early: ${printed}`)));
    server.stdout.on('data', (chunk) => {
      const found = /MCP endpoint: (\S+)\nToken: +(\S+)\n/.exec((printed += chunk));
      if (found) done({ url: found[1]!, token: found[2]! });
    });
  });
}
