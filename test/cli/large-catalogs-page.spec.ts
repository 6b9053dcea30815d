// Follows the lead section of docs/large-catalogs.md on a 300-route app, with the page's own code.
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

const { largeApp } = require('./large-app.cjs');
const { createProject } = require('./project.cjs');

const [lead] = readFileSync('docs/large-catalogs.md', 'utf8').split('\n## ');
const blockOf = (language: string) => lead.split(`\`\`\`${language}\n`)[1].split('\n```')[0];
const [code, commands] = [blockOf('ts'), blockOf('sh').split('\n')];

/** What the page takes the app to have: its guards, its login and a route for admins. */
const ACCOUNTS = `
  import { Controller, Get, Module, Param, Post, UseGuards } from '@nestjs/common';
  const requestOf = (context) => context.switchToHttp().getRequest();
  export class JwtAuthGuard {
    canActivate(context) {
      const request = requestOf(context);
      request.user = { id: request.headers.authorization };
      return Boolean(request.user.id);
    }
  }
  export class RolesGuard { canActivate(context) { return requestOf(context).user.id === 'admin'; } }
  @Controller('auth') class AuthController { @Post() signUp() {} @Post('login') login() {} }
  @Controller('invoices') @UseGuards(JwtAuthGuard, RolesGuard) class InvoicesController {
    @Post(':id/refund') refundToTheOriginalMeansOfPayment(@Param('id') id: string) { return { refunded: id }; }
    @Get() findAll() { return Array.from({ length: 5000 }, (_, id) => ({ id })); }
  }
  @Module({ controllers: [AuthController, InvoicesController] }) export class AccountsModule {}`;
const REFUND = 'refund_to_the_original_means_of_payment_invoices';

const AGENT = `
  import { NestFactory } from '@nestjs/core';
  import { createMcpTestClient } from 'nestjs-mcp-controllers/testing';
  import { AppModule } from './app.module.js';
  const warnings = [];
  const logger = { log() {}, error: console.error, warn: (line) => warnings.push(line) };
  const app = await (await NestFactory.create(AppModule, { logger })).init();
  const [admin, member] = ['admin', 'member'].map((authorization) =>
    createMcpTestClient(app, { headers: { authorization } }));
  const use = async (client, name, args) => (await client.callTool(name, args)).structuredContent;
  const search = async (client) =>
    (await use(client, 'search_tools', { query: 'refund an invoice' }))?.result.map(({ name }) => name) ?? [];
  const hits = await search(admin);
  console.log(JSON.stringify({
    warnings,
    listed: (await admin.listTools()).map(({ name }) => name),
    hits,
    membersHits: await search(member),
    refund: await use(admin, 'call_write_tool', { name: hits[0], arguments: { id: '7' } }),
    next: (await use(admin, 'call_read_tool', { name: 'find_all_invoices' })).next,
  }));
  await Promise.all([admin.close(), member.close()]);
  await app.close();`;

let project: any;
beforeAll(() => {
  project = createProject('module');
  project.add('accounts.js', ACCOUNTS);
  addApp('app.module.js', code);
});
afterAll(() => project.remove());

function addApp(name: string, mcp: string): string {
  project.add(`mcp.${name}`, `import { JwtAuthGuard, RolesGuard } from './accounts.js';\n${mcp}`);
  const head = `import { AccountsModule } from './accounts.js'; import { mcp } from './mcp.${name}';`;
  return project.add(name, head + largeApp(30, 'AccountsModule, mcp'));
}

function node(...args: string[]): string {
  const options = { cwd: project.folder, encoding: 'utf8', timeout: 50_000 } as const;
  const { status, stdout, stderr } = spawnSync(process.execPath, args, options);
  expect([status, stderr]).toEqual([0, '']);
  return stdout;
}
const run = (line: string) => node(project.bin, ...line.replace('npx nestjs-mcp ', '').split(' '));

it('takes under 15 lines to a reviewed catalog', () => {
  expect(code.split('\n').length + commands.length).toBeLessThan(15);
  const [report] = commands.map(run);
  expect(report).toMatch(/Review:\n.*No description \(242\)/);

  const snapshot = readFileSync(join(project.folder, 'mcp.snapshot.json'), 'utf8');
  expect(snapshot).toContain('POST /things29/:id/archive');
  expect(snapshot).not.toContain('POST /auth');
});

describe('the server', () => {
  const LONG_NAME = /its name has more than 40 characters/;
  const MANY_TOOLS = /has 242 tools/;
  let seen: any;
  beforeAll(() => (seen = JSON.parse(node(project.add('agent.js', AGENT)))));

  it("lets an agent find and call what its role allows, within a result's budget", () => {
    expect(seen.listed).toEqual(['search_tools', 'call_read_tool', 'call_write_tool']);
    expect(seen.hits[0]).toBe(REFUND);
    expect(seen.membersHits).not.toContain(REFUND);
    expect(seen.refund).toEqual({ result: { refunded: '7' } });
    expect(seen.next).toMatchObject({ name: 'find_all_invoices', offset: expect.any(Number) });
  });

  it('warns of long names and many tools only without `search`', () => {
    expect(seen.warnings).toEqual([expect.stringMatching(/skipped 60 routes/)]);

    const unsearched = addApp('unsearched.js', code.replace('search: true,', ''));
    const report = run(`inspect ${unsearched}`);
    expect(report).toMatch(LONG_NAME);
    expect(report).toMatch(MANY_TOOLS);
  });
});
