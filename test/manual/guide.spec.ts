// Follows docs/guide.md step by step, with the page's own code, changes and commands.
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { officialClient } from '../login/official-client.js';
import { startScript } from '../production/children.js';
import { freePort } from '../production/support.js';
import { createPostgres, describeWithPostgres } from '../stores/postgres-server.js';
import { connect, errorOf, resultOf } from '../support/app.js';
import { FormBrowser } from '../support/form-browser.js';

const { createProject } = require('../cli/project.cjs');

const findBlocks = (text: string, language: string): string[] =>
  text
    .split(`\`\`\`${language}\n`)
    .slice(1)
    .map((block) => block.split('\n```')[0]);

const sections = readFileSync('docs/guide.md', 'utf8').split('\n## ');
const [, select, review, describing, hiding, signIn, , finished] = sections;
const readOptions = (code: string): string => code.slice(code.indexOf('export const mcp'));

/** Added lines replace the removed ones, or follow the unchanged ones, or else go last. */
function applyDiff(code: string, diff: string): string {
  const pick = (marks: string): string =>
    diff
      .split('\n')
      .flatMap((line) => (marks.includes(line[0]) ? `${line.slice(1)}\n` : []))
      .join('');
  const [before, after] = [pick(' -'), pick(' +')];
  if (!before) return code.replace(/\}\);$/, () => `${after}});`);
  expect(code).toContain(before);
  return code.replace(before, () => after);
}

/** The text of `src/mcp.ts` once the reader has done this step. */
const optionsAfter = (step: number): string =>
  sections
    .slice(1, step + 1)
    .flatMap((section) => findBlocks(section, 'diff'))
    .reduce(applyDiff, readOptions(findBlocks(select, 'ts')[0]));

let project: any;
beforeAll(() => {
  project = createProject('module');
  project.add('billing.js', readFileSync(join(__dirname, 'billing-app.ts'), 'utf8'));
  const imports = `import { AuthService } from './billing.js';\n`;
  project.add('login.js', imports + findBlocks(signIn, 'ts')[0]);
});
afterAll(() => project.remove());

function build(step: number): void {
  project.add(
    'app.module.js',
    `import { Module } from '@nestjs/common';
    import { McpAuthorizer, McpModule, routeTool, routeTools } from 'nestjs-mcp-controllers';
    import { createPostgresStore } from 'nestjs-mcp-controllers/postgres';
    import { Pool } from 'pg';
    import { AuthModule, BillingModule, CustomersController, InvoicesController, JwtAuthGuard } from './billing.js';
    import { AppLogin } from './login.js';
    ${optionsAfter(step)}
    @Module({ imports: [BillingModule, mcp] }) export class AppModule {}`,
  );
  const imports = `import { AppModule } from './app.module.js';\n`;
  project.add('create-app.js', imports + findBlocks(review, 'ts')[0]);
}

async function serve(step: number, port: number, env = {}) {
  build(step);
  const url = `http://127.0.0.1:${port}/api/mcp`;
  const settings = { MCP_URL: url, LOGIN_SECRET: 'l'.repeat(64), MCP_SECRET: 'm'.repeat(64) };
  const main = `
    Object.assign(process.env, ${JSON.stringify({ ...settings, ...env })});
    const { createApp } = await import('./create-app.js');
    await (await createApp()).listen(${port}, '127.0.0.1');
    process.send('ready');`;
  const { child } = await startScript(join(project.folder, project.add('main.js', main)));
  return { url, child };
}

/** An agent that has the user's API token, and a user who answers every question with yes. */
async function connectAfter(step: number) {
  const { url } = await serve(step, await freePort());
  const headers = { authorization: 'Bearer token-of-1' };
  const client = await connect(url, { headers, capabilities: { elicitation: { form: {} } } });
  const questions: string[] = [];
  client.setRequestHandler('elicitation/create', ({ params }) => {
    questions.push(params.message);
    return { action: 'accept' };
  });
  const call = (name: string, args: any): Promise<any> =>
    client.callTool({ name, arguments: args });
  /** Makes the calls that a section's shell commands make. */
  const follow = (section: string): Promise<any[]> =>
    Promise.all(
      [...section.matchAll(/^call (\w+) '(.*)'$/gm)].map(([, name, args]) =>
        call(name, JSON.parse(args)),
      ),
    );
  return { call, follow, questions };
}

const search = { name: 'search_invoices', arguments: { customerId: 2 } };
const remove = (id: number) => ({ name: 'remove_invoices', arguments: { id } });

it('step 1 finds and calls a route under the prefix, and leaves the later steps their work', async () => {
  const { call, follow } = await connectAfter(1);
  const [hits, page] = await follow(select);
  expect(resultOf(hits)[0].name).toBe('find_all_invoices');
  expect(resultOf(page).data).toMatchObject({ total: 91, page: 1 });
  expect(JSON.stringify(await call('search_tools', { query: 'login' }))).not.toContain('auth');

  expect(errorOf(await call('call_write_tool', remove(999))).message).toBe('No such invoice');
  expect(resultOf(await call('call_write_tool', remove(1))).code).toBe(409);
  expect(errorOf(await call('call_read_tool', search)).message).toContain('not read-only');
  const [customer] = await follow(hiding);
  expect(resultOf(customer).data).toMatchObject({
    portalPassword: '[REDACTED]',
    internalNote: 'Pays late',
  });
});

it('step 2 reviews the catalog, and notices when it changes', () => {
  const run = (line: string) => {
    const args = [project.bin, ...line.replace('npx nestjs-mcp ', '').split(' ')];
    return spawnSync(process.execPath, args, { cwd: project.folder, encoding: 'utf8' });
  };
  const [inspect, snapshot] = findBlocks(review, 'sh')[0].split('\n');
  build(2);
  const { status, stdout } = run(inspect);
  expect(status).toBe(0);
  expect(stdout).toContain('POST /api/invoices/search');
  const advice = stdout.slice(stdout.indexOf('Review:'));
  expect(advice).toMatch(/read.*search_invoices/i);
  expect(advice).toContain('No description (5)');
  expect([run(snapshot).status, run(`${snapshot} --check`).status]).toEqual([0, 0]);
  build(3);
  expect(run(`${snapshot} --check`).status).toBe(1);
});

it('step 3 reads over POST, asks before a delete, reports a returned failure, and reads all pages', async () => {
  const { call, follow, questions } = await connectAfter(3);
  const [all, total] = await follow(describing);
  expect(resultOf(total)).toBe((90 * 91) / 2);
  expect(resultOf(all)).toEqual(Array.from({ length: 91 }, (_, due) => ({ due })));
  expect(all.structuredContent.notice).toContain(/`(91 rows in .*?)`/.exec(describing)![1]);

  expect(resultOf(await call('call_read_tool', search)).data).toHaveLength(3);
  expect(errorOf(await call('call_write_tool', remove(1))).message).toBe('It is paid');
  expect(resultOf(await call('call_write_tool', remove(2))).data).toEqual({ deleted: 2 });
  expect(questions).toEqual(['Delete invoice 1?', 'Delete invoice 2?']);
});

it('step 4 hides a field of results, and one of arguments', async () => {
  const { call, follow } = await connectAfter(4);
  const [customer] = await follow(hiding);
  expect(resultOf(customer).data).toEqual({ id: 1, name: 'Acme', portalPassword: '[REDACTED]' });
  const update = (changes: object) =>
    call('call_write_tool', { name: 'update_customers', arguments: { id: 1, ...changes } });
  expect(resultOf(await update({ name: 'Apex' })).data).toEqual({ id: 1, name: 'Apex' });
  expect(errorOf(await update({ creditLimit: 9 })).code).toBe('invalid_arguments');
});

async function signInAt(url: string) {
  const host = officialClient(url, 'http://127.0.0.1:1/callback');
  await expect(host.call('find_all_invoices')).rejects.toThrow(/Unauthorized/i);
  const browser = new FormBrowser(new URL(url).origin);
  const form = await browser.open(host.takeSignInUrl()!);
  const consent = await browser.submit(form, { username: 'ada', password: 'right' });
  await host.finish((await browser.submit(consent, { decision: 'allow' })).url);
  return host;
}

it('step 5 signs a user in, with a token that the REST API refuses', async () => {
  const { url } = await serve(5, await freePort());
  const host = await signInAt(url);
  expect((await host.call('find_all_invoices')).data.total).toBe(91);

  const headers = { authorization: `Bearer ${host.saved.tokens.access_token}` };
  const overRest = await fetch(new URL('/api/invoices', url), { headers });
  expect(await overRest.json()).toMatchObject({ code: 401 });
  expect(await (await fetch(`${url}/oauth/agents`)).text()).toContain('type="password"');
});

it('ends with the module that the steps add up to', () => {
  expect(optionsAfter(6)).toBe(readOptions(findBlocks(finished, 'ts')[0]));
});

describeWithPostgres('with PostgreSQL', () => {
  let postgres: Awaited<ReturnType<typeof createPostgres>>;
  beforeAll(async () => {
    postgres = await createPostgres();
    await postgres.start();
  });

  it('step 6 keeps a user signed in through a restart', async () => {
    const [port, env] = [await freePort(), { DATABASE_URL: postgres.url }];
    const { url, child } = await serve(6, port, env);
    const host = await signInAt(url);
    await new Promise((resolve) => child.once('exit', resolve).kill());
    await serve(6, port, env);
    expect((await host.call('find_all_invoices')).data.total).toBe(91);
  });
});
