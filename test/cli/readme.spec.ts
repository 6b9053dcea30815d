// Follows the README as a newcomer does, with its own code and commands.
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { officialClient } from '../login/official-client.js';
import { startScript } from '../production/children.js';
import { freePort } from '../production/support.js';
import { FormBrowser } from '../support/form-browser.js';

const { createProject } = require('./project.cjs');

const sections = readFileSync('README.md', 'utf8').split('\n## ');
function blocksOf(heading: string, language: string): string[] {
  const section = sections.find((text) => text.startsWith(heading))!;
  const blocks = section.split(`\`\`\`${language}\n`).slice(1);
  return blocks.map((text) => text.split('\n```')[0]);
}
const [quickStart] = blocksOf('Quick start', 'ts');
const [login] = blocksOf('Sign users in', 'ts');
const [firstRoute] = blocksOf('# nestjs-mcp-controllers', 'diff');
const [firstExchange] = blocksOf('# nestjs-mcp-controllers', 'text');

let project: any;
beforeAll(() => (project = createProject('module')));
afterAll(() => project.remove());

/** Serves the `NotesModule` of this source, and gives the origin that stands for the README's. */
async function serve(source: string): Promise<string> {
  const port = await freePort();
  const main = `
    import { NestFactory } from '@nestjs/core';
    Object.assign(process.env, { API_KEY: 'secret', LOGIN_SECRET: 's'.repeat(64) });
    ${source.replace('localhost:3000', `127.0.0.1:${port}`)}
    await (await NestFactory.create(NotesModule)).listen(${port}, '127.0.0.1');
    process.send('ready');`;
  await startScript(join(project.folder, project.add(`${port}.js`, main)));
  return `http://127.0.0.1:${port}`;
}

it("shows a route of the quick start on the first screen, with the package's own version", () => {
  const lines = firstRoute.split('\n').map((line) => line.slice(1));
  expect(quickStart.split('\n')).toEqual(expect.arrayContaining(lines));
  const { name, version } = JSON.parse(readFileSync('package.json', 'utf8'));
  expect(sections[0]).toContain(`${name}-${version}.tgz`);
});

/** Runs `nestjs-mcp types` on this source, and gives the text of the file that it writes. */
function generateTypes(source: string): string {
  const compilerOptions = { module: 'nodenext', strict: true, experimentalDecorators: true };
  mkdirSync(join(project.folder, 'src'));
  writeFileSync(join(project.folder, 'src/notes.module.ts'), source);
  writeFileSync(
    join(project.folder, 'tsconfig.json'),
    JSON.stringify({ compilerOptions, include: ['src'] }),
  );
  execFileSync(process.execPath, [project.bin, 'types'], { cwd: project.folder, stdio: 'pipe' });
  return readFileSync(join(project.folder, 'src/mcp.types.ts'), 'utf8');
}

const hasCurl = spawnSync('curl', ['--version']).status === 0;
(hasCurl ? describe : describe.skip)('the commands', () => {
  const [, terminal] = blocksOf('Quick start', 'sh');
  const [defineCall, firstCall] = terminal.split(/\n(?=call )/);
  let origin: string;
  beforeAll(async () => {
    const controllers = ['Uploads', 'Interfaces as arguments'].map((one) => blocksOf(one, 'ts')[0]);
    const source = quickStart
      .replace('@Module(', `${controllers.join('\n')}\n@Module(`)
      .replace('[NotesController]', '[NotesController, FilesController, TagsController]');
    const options = 'resultBudget: true, search: true, scripts: true, types: mcpTypes';
    origin = await serve(generateTypes(source) + source.replace('resultBudget: true', options));
  });

  function run(command: string): any {
    const script = `${defineCall.replace('http://localhost:3000', origin)}\n${command}`;
    const options = {
      cwd: project.folder,
      env: { PATH: process.env.PATH },
      stdio: 'pipe',
    } as const;
    return JSON.parse(execFileSync('sh', ['-c', script], options).toString());
  }
  const runAll = (heading: string): any[] =>
    blocksOf(heading, 'sh')[0]
      .split('\n')
      .map((command) => run(command).result);

  it('save a note, and find it in a long list', () => {
    const [sent, answer] = firstExchange.match(/\{.*/g)!;
    expect(firstCall).toContain(sent);
    expect(run(firstCall).result.structuredContent).toEqual(JSON.parse(answer));
    for (const letter of 'abc') run(`call create_note '{"text":"${letter.repeat(4000)}"}'`);
    expect(run(`call list_notes '{}'`).result.structuredContent.next).toMatchObject({
      name: 'list_notes',
      offset: 3,
    });
    expect(runAll('Long results')[0].structuredContent.result).toEqual([{ text: 'Hello' }]);
  });

  it('search for a tool, and call it', () => {
    const [hits, saved] = runAll('Hundreds of routes');
    expect(hits.structuredContent.result[0].name).toBe('create_note');
    expect(saved.structuredContent).toEqual({ result: { id: expect.any(Number), text: 'Found' } });
  });

  it('make two changes in one call, and add up all notes on the server', () => {
    const [changes, total] = runAll('Totals and bulk changes');
    expect(changes.structuredContent.result).toMatchObject({
      done: 2,
      results: [{ text: 'One' }, { text: 'Two' }],
    });
    const written = 'Hello'.length + 3 * 4000 + 'FoundOneTwo'.length;
    expect(total.structuredContent.result).toBe(written);
  });

  it('refuse a guessed field of an interface', () => {
    const [saved, guessed] = runAll('Interfaces as arguments');
    expect(saved.structuredContent).toEqual({ result: { label: 'Urgent' } });
    expect(guessed.content[0].text).toContain('Valid arguments: label, color');
  });

  it('send a file inline, and through a URL', () => {
    const [inline, asked] = runAll('Uploads');
    expect(inline.structuredContent).toEqual({ result: { size: 5 } });

    const [{ name, url, upload }] = JSON.parse(asked.content[0].text).error.details.uploads;
    writeFileSync(join(project.folder, name), Buffer.alloc(100_000));
    run(`curl -T ${name} ${url}`);
    const { result } = run(`call add_file '${JSON.stringify({ file: { name, upload } })}'`);
    expect(result.structuredContent).toEqual({ result: { size: 100_000 } });
  });
});

it('signs a user in, in under 25 lines', async () => {
  expect(login.split('\n').length).toBeLessThan(25);
  const [loginClass, forRoot] = login.replace('McpModule, ', '').split(/^(?=McpModule)/m);
  const origin = await serve(`
    class AuthService {
      check = (name, password) => password === 'right' && { id: 1, name };
      tokenFor = () => process.env.API_KEY;
    }
    @Module({ providers: [AuthService], exports: [AuthService] }) class AuthModule {}
    ${loginClass}
    ${quickStart.replace(/McpModule\.forRoot.*\}\)/, forRoot.replace(/;$/, ''))}`);

  const host = officialClient(`${origin}/mcp`, 'http://127.0.0.1:1/callback');
  await expect(host.call('list_notes')).rejects.toThrow(/Unauthorized/i);
  const browser = new FormBrowser(origin);
  const form = await browser.open(host.takeSignInUrl()!);
  const consent = await browser.submit(form, { username: 'ada', password: 'right' });
  expect(consent.text).toContain('Read and change your notes');
  await host.finish((await browser.submit(consent, { decision: 'allow' })).url);
  expect(await host.call('list_notes')).toEqual([]);
});
