import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const { largeApp } = require('./large-app.cjs');
const { createProject } = require('./project.cjs');

const APP = 'dist/app.module.js';
const projects: Record<string, any> = {};

beforeAll(() => {
  for (const type of ['commonjs', 'module']) {
    projects[type] = createProject(type);
    projects[type].build(join(__dirname, 'fixtures'));
  }
});
afterAll(() => Object.values(projects).forEach((project) => project.remove()));

function commandIn(type: string) {
  return (line: string, env = {}, bin = projects[type].bin) => {
    const { status, stdout, stderr } = spawnSync(process.execPath, [bin, ...line.split(' ')], {
      cwd: projects[type].folder,
      env: { ...process.env, DATABASE_URL: '', ...env },
      encoding: 'utf8',
      timeout: 50_000,
    });
    return { status, stdout, stderr, json: () => JSON.parse(stdout) };
  };
}
const byName = (entries: any[]) => Object.fromEntries(entries.map((one) => [one.name, one]));

describe.each([
  ['a CommonJS app on Nest 11', 'commonjs'],
  ['an ESM app on Nest 12', 'module'],
])('%s', (_title, type) => {
  const run = commandIn(type);
  const pathOf = (name: string) => join(projects[type].folder, name);

  it('is inspected with no database, and what it logs stays off stdout', () => {
    const { status, stderr, json } = run(`inspect ${APP} --json --all`);
    expect(stderr).toMatch(/noise from console.log\nnoise from the descriptor/);
    expect(status).toBe(0);
    const { source, notes, servers, otherRoutes } = json();
    expect(source).toBe('module');
    expect(notes[0]).toMatch(/global prefix.*app\.useGlobalGuards\(\).*app factory/);
    expect(servers).toMatchObject([{ id: 'default', path: '/mcp', authorizer: 'TokenAuthorizer' }]);

    const { tools, resources, prompts } = servers[0];
    expect(tools.map((one: any) => [one.name, one.guards, one.unguarded, one.middleware])).toEqual([
      ['add', [], false, 'app-wide'],
      ['build_report', [], false, 'app-wide'],
      ['list_projects', ['MixinAuthGuard'], false, 'controller'],
      ['purge_feedback', [], true, 'controller'],
      ['send_feedback', [], true, 'controller'],
      ['update_project', ['MixinAuthGuard', 'RolesGuard'], false, 'controller'],
    ]);
    expect(byName(tools).update_project).toMatchObject({
      route: 'PATCH /projects/:id',
      metadata: ['roles=["admin"]'],
      inputSchema: { properties: { id: { type: 'integer' }, name: { maxLength: 80 } } },
    });
    expect(resources).toMatchObject([{ name: 'project', uriTemplate: 'projects://{id}' }]);
    expect(prompts).toMatchObject([{ name: 'review', guards: ['MixinAuthGuard'] }]);
    expect(otherRoutes.map((one: any) => [one.route, one.obstacle])).toEqual([
      ['GET /projects/:id', null],
      ['DELETE /projects/:id', null],
      ['POST /projects/:id/logo', expect.stringContaining('`files: ')],
      ['GET /projects/events', expect.stringContaining('@Sse()')],
    ]);
  });

  it.each([
    ['app', { DATABASE_URL: 'set' }],
    ['preview', { PREVIEW: '1' }],
  ])('shows its prefix and every global guard through a factory: %s', (source, env) => {
    const line = 'inspect dist/create-app.js --json --strict --all';
    const { status, json } = run(line, { ...env, GLOBAL_GUARD: '1' });
    expect(json()).toMatchObject({ source, otherRoutes: { length: 4 } });
    expect(json().notes.join()).not.toContain('main.ts');
    const tools = byName(json().servers[0].tools);
    expect(tools.update_project).toMatchObject({
      route: 'PATCH /api/projects/:id',
      guards: ['TenantGuard', 'IpGuard', 'MixinAuthGuard', 'RolesGuard'],
    });
    expect(tools.build_report.guards).toEqual(['TenantGuard', 'IpGuard']);
    expect(status).toBe(0);
  });

  it('has a snapshot that is the same in each run, and that tells what a release changed', () => {
    expect(run(`snapshot ${APP}`).stdout).toContain(
      'Wrote mcp.snapshot.json: 6 tools, 1 resource, 1 prompt.',
    );
    const written = readFileSync(pathOf('mcp.snapshot.json'), 'utf8');
    expect(JSON.parse(written).formatVersion).toBe(2);
    expect(written).not.toContain('secret-tenant');
    run(`snapshot ${APP} --out again/second.json`);
    expect(readFileSync(pathOf('again/second.json'), 'utf8')).toBe(written);

    const { status, stdout } = run(`snapshot ${APP} --check`, { RELEASE: 'next' });
    expect(stdout.split('\n\n').slice(1, 4).join('\n').split('\n')).toEqual([
      'Widens exposure:',
      '  - tool build_report: is now destructive',
      '  - tool build_report: was read-only and now writes',
      '  - tool delete_project: is new (DELETE /projects/:id; writes; guards: MixinAuthGuard)',
      '  - tool purge_feedback: no longer needs confirmation',
      '  - tool update_project: "tenant" is no longer fixed',
      '  - tool update_project: guard RolesGuard was removed',
      '  - tool update_project: "owner" is no longer omitted',
      '  - tool update_project: scope write was removed',
      'Breaks agents:',
      '  - tool update_project: argument "name": maxLength changed from 80 to 20',
      '  - tool update_project: argument "reason" is now required',
      '  - resource project: was removed',
      '  - prompt review: argument "topic" is now required',
      'Other:',
      '  - tool list_projects: description changed from "Projects." to "All projects."',
      '  - tool update_project: new optional argument "owner"',
      '  - tool update_project: new optional argument "tenant"',
    ]);
    expect(status).toBe(1);
    expect(readFileSync(pathOf('mcp.snapshot.json'), 'utf8')).toBe(written);
  });
});

describe('the command', () => {
  const run = commandIn('module');
  const pathOf = (name: string) => join(projects.module.folder, name);
  const add = (name: string, source: string) => projects.module.add(name, source);
  const IMPORTS = `import { Controller, Get, Module } from '@nestjs/common';
    import { McpModule, McpTool } from 'nestjs-mcp-controllers';`;

  it('prints a table, flags unguarded writes, and fails on them with --strict', () => {
    const { status, stdout } = run(`inspect ${APP} --strict`);
    expect(stdout).toMatch(/^Server "default" at \/mcp: 6 tools, 1 resource, 1 prompt\./);
    expect(stdout).toMatch(
      /^update_project +PATCH \/projects\/:id +MixinAuthGuard, RolesGuard +destructive, scope:write +\d+ B +roles=\["admin"\]$/m,
    );
    expect(stdout).toMatch(/^send_feedback +POST \/feedback +NONE \(!\)/m);
    expect(stdout).toMatch(
      /app-wide middleware only.*\n.*add \(defineTool.*\n.*Reports\.buildReport/,
    );
    expect(stdout).toMatch(/Warnings:\n {2}- purge_feedback: it has `confirm`/);
    expect(status).toBe(1);
  });

  it("reads an app with the app's own Nest, wherever the command is installed", () => {
    const { json } = commandIn('commonjs')(`inspect ${APP} --json`, {}, projects.module.bin);
    // ParseIntPipe is known by its class.
    const { inputSchema } = byName(json().servers[0].tools).list_projects;
    expect(inputSchema.properties.page).toEqual({ type: 'integer' });
  });

  it('says that preview mode cannot know async options, and counts each form of APP_GUARD', () => {
    const { servers, notes } = run('inspect dist/servers.module.js --json').json();
    expect(servers).toMatchObject([
      { id: 'admin', path: null, tools: [], visibilityGuards: ['ScopedGuard'] },
      { id: 'default', authorizer: null },
    ]);
    expect(servers[1].tools[0].guards).toEqual(['SharedGuard', '(from a factory)', 'ScopedGuard']);
    expect(notes.at(-1)).toMatch(/"admin" come from forRootAsync\(\)/);
  });

  it('says which guards decide what a caller is shown', () => {
    expect(run('inspect dist/servers.module.js').stdout).toMatch(
      /"admin".* Visibility guards: ScopedGuard\./,
    );
  });

  it('takes a factory by --export, and one server by --server', () => {
    const line = 'inspect dist/servers.module.js --json --export boot --server admin';
    const guards = ['SharedGuard', 'MadeGuard', 'ScopedGuard'];
    expect(run(line).json()).toMatchObject({
      notes: [],
      servers: [{ path: '/admin-mcp', tools: [{ name: 'delete_users', guards }] }],
    });
  });

  it('says that one route hides another only when it knows the versioning', () => {
    const file = add(
      'versions.js',
      `${IMPORTS} import { NestFactory } from '@nestjs/core';
       @Controller({ path: 'cats', version: '1' }) class V1 { @Get() list() {} }
       @Controller({ path: 'cats', version: '2' }) class V2 { @Get() @McpTool() list() {} }
       @Module({ controllers: [V1, V2], imports: [McpModule.forRoot({ allowUnauthenticated: true })] })
       export class A {}
       export const plain = () => NestFactory.create(A, { preview: true });
       export const versioned = async () => (await plain()).enableVersioning();`,
    );
    const inspect = (name: string) => run(`inspect ${file} --json --export ${name}`).json();
    expect(inspect('A')).toMatchObject({ servers: [{ tools: [{ route: 'GET /cats' }] }] });
    expect(inspect('versioned')).toMatchObject({
      servers: [{ tools: [{ route: 'GET /v2/cats' }] }],
    });
    expect(inspect('plain').error.message).toContain('takes GET /cats first');
  });

  it('shows the metadata that steers guards, and which routes would get a poor schema', () => {
    const file = add(
      'gaps.js',
      `${IMPORTS} import { Body, Post, SetMetadata } from '@nestjs/common';
       import { IsArray } from 'class-validator';
       class Dto { @IsArray() items: unknown[]; }
       @Controller() class C {
         @Get() @McpTool() get() {}
         @Post('login') @SetMetadata('isPublic', true) login() {}
         @Post('one') one(@Body() dto: Dto) {}
         @Post('two') two(@Body() dto: Dto) {}
       }
       @Module({ controllers: [C], imports: [McpModule.forRoot({ allowUnauthenticated: true })] })
       export class A {}`,
    );
    const { stdout } = run(`inspect ${file} --all`);
    expect(stdout).toMatch(/^TOOL .* SCHEMA$/m);
    expect(stdout).toMatch(/^POST \/login .* isPublic=true +yes$/m);
    expect(stdout.match(/ yes, but: .*items/g)).toHaveLength(2);
  });

  it('keeps the other servers of a snapshot when it writes one again', () => {
    const line = 'snapshot dist/servers.module.js --out servers.json';
    run(line);
    const whole = readFileSync(pathOf('servers.json'), 'utf8');
    writeFileSync(pathOf('servers.json'), whole.replace('list_users', 'old_name'));
    expect(run(`${line} --server default`).status).toBe(0);
    expect(readFileSync(pathOf('servers.json'), 'utf8')).toBe(whole);
  });

  it('accounts for each of 300 routes', () => {
    const file = add('large.js', largeApp(30));
    const { servers, otherRoutes } = run(`inspect ${file} --all --json`).json();
    expect(servers[0].tools).toHaveLength(60);
    expect(servers[0].warnings).toEqual([expect.stringContaining('has 60 tools')]);
    expect(otherRoutes).toHaveLength(240);
    expect(otherRoutes.filter(({ obstacle }: any) => obstacle !== null)).toHaveLength(60);
  });

  it('passes a snapshot that Windows and a formatter have saved again', () => {
    run(`snapshot ${APP} --out saved.json`);
    const reversed = JSON.parse(readFileSync(pathOf('saved.json'), 'utf8'), (_key, value) =>
      value?.constructor === Object ? Object.fromEntries(Object.entries(value).reverse()) : value,
    );
    const text = JSON.stringify(reversed, null, '\t').replaceAll('\n', '\r\n');
    writeFileSync(pathOf('saved.json'), `\ufeff${text}`);
    const { status, json } = run(`snapshot ${APP} --out saved.json --check --json`);
    expect([status, json().changes]).toEqual([0, []]);
  });

  it.each([
    ['{"formatVersion":3}', /format version 3, and this command reads only/],
    ['{"name":"tracker"}', /is no snapshot/],
    ['<<<<<<< HEAD', /as JSON in UTF-8/],
    ['{"formatVersion":1,"servers":{"default":{"tools":[]}}}', /is damaged/],
  ])('refuses to check against %s', (text, message) => {
    writeFileSync(pathOf('bad.json'), text);
    const { status, stderr } = run(`snapshot ${APP} --check --out bad.json`);
    expect([status, stderr]).toEqual([2, expect.stringMatching(message)]);
  });

  it('does not write over a file that is no snapshot', () => {
    expect(run(`snapshot ${APP} --out package.json`).status).toBe(2);
    expect(readFileSync(pathOf('package.json'), 'utf8')).toBe('{"type":"module"}');
  });

  it('has help and a version', () => {
    expect(run('--help')).toMatchObject({
      status: 0,
      stdout: expect.stringContaining('Exit codes'),
    });
    expect(run('--version').stdout.trim()).toBe(require('../../package.json').version);
  });

  it.each([
    ['audit', /no command "audit"/],
    ['inspect', /needs a compiled file/],
    [`inspect ${APP} --check`, /--check is an option of snapshot/],
    [`inspect ${APP} --al`, /Unknown option '--al'/],
    [`inspect ${APP} --timeout soon`, /number of seconds/],
    ['inspect src/app.module.ts', /is TypeScript/],
    ['inspect dist/missing.js', /no file dist\/missing.js/],
    [`inspect ${APP} --export Nope`, /one of: ProjectsModule, TrackerModule/],
    [`inspect ${APP} --server nope`, /one of: default/],
    [`snapshot ${APP} --check --out none.json`, /no snapshot none.json/],
  ])('exits with 2 and names the fix: %s', (line, message) => {
    const { status, json } = run(`${line} --json`);
    expect([status, json().error.message]).toEqual([2, expect.stringMatching(message)]);
  });

  it.each([
    ['exports nothing of use', 'export const port = 1;', 2, /exports no Nest module/],
    ['has two factories', 'export const a = () => {}, b = () => {};', 2, /one of: a, b/],
    ['has a factory that gives nothing', 'export default () => {};', 2, /no HTTP application/],
    ['throws', 'throw new Error("No JWT_SECRET");', 3, /No JWT_SECRET/],
    ['ends the process', 'process.exit(0);', 3, /ended its process \(exit code 0\)/],
    [
      'has no McpModule',
      `${IMPORTS} @Module({ imports: [] }) export class A {}`,
      3,
      /does not import McpModule/,
    ],
    [
      'would not boot',
      `${IMPORTS} @Controller() class C { @Get() @McpTool({ name: 'a.b' }) get() {} }
       @Module({ controllers: [C], imports: [McpModule.forRoot()] }) export class A {}`,
      3,
      /Cannot expose C\.get.*not legal[^]*exactly one of an authorizer/,
    ],
  ])('fails, and writes no snapshot, when the file %s', (_title, source, code, message) => {
    const { status, stdout, stderr } = run(`snapshot ${add('odd.js', source)} --out odd.json`);
    expect([status, stdout, stderr]).toEqual([code, '', expect.stringMatching(message)]);
    expect(existsSync(pathOf('odd.json'))).toBe(false);
  });

  it('gives up on a factory that never returns', () => {
    const file = add('stuck.js', 'export default () => new Promise(() => {});');
    const { status, stderr } = run(`inspect ${file} --timeout 1`);
    expect([status, stderr]).toEqual([3, expect.stringContaining('did not load within 1 s')]);
  });
});
