import { spawnSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

const { createProject } = require('./project.cjs');

const NEST = `import { Body, Controller, Delete, Get, Module, Param, Post, Sse, UseGuards } from '@nestjs/common';`;
const SOURCES = {
  'users/users.controller': `${NEST} import { ApiOperation } from '@nestjs/swagger';
    @Controller('users') export class UsersController {
      @Get() @ApiOperation({ summary: 'Who\\'s here?\\n"All" of them, \\\\ */ \\u2028 too.' }) findAll() {}
      @Post('search') search() {}
      @Post('check-in') checkIn() {}
      @Sse('events') events() {}
      @Get(':id') findOne(@Param('id') id: string) {}
      @Get('me') me() {}
    }`,
  'admin/users.controller': `${NEST} @Controller('staff') export class UsersController { @Delete() purge() {} }`,
  'auth.controller': `${NEST} @Controller('auth') export class AuthController {
      @Post('email/login') emailLogin() {}
      @Post('refresh') refresh() {}
      @Get('google/callback') back() {}
    }`,
  'feature.module': `${NEST}
    import { UsersController } from './users/users.controller.js';
    import { UsersController as Staff } from './admin/users.controller.js';
    import { AuthController } from './auth.controller.js';
    @Controller('private') class Unexported { @Get() list() {} }
    @Module({ controllers: [UsersController, Staff, AuthController, Unexported] }) export class FeatureModule {}`,
};
const rootWith = (tools: string, head = '') => `${NEST} ${head}
  import { NestFactory } from '@nestjs/core';
  import { McpModule, routeTools } from 'nestjs-mcp-controllers';
  import { FeatureModule } from './feature.module.js';
  @Module({ imports: [FeatureModule, McpModule.forRoot({ allowUnauthenticated: true, tools: ${tools} })] })
  export class AppModule {}
  export const boot = () => NestFactory.create(AppModule, { logger: false, abortOnError: false });`;

const projects: Record<string, any> = {};
beforeAll(() => {
  for (const type of ['commonjs', 'module']) {
    projects[type] = createProject(type);
    for (const [name, source] of Object.entries(SOURCES)) projects[type].add(`${name}.js`, source);
  }
});
afterAll(() => Object.values(projects).forEach((project) => project.remove()));

function run(line: string, { bin, folder } = projects.module) {
  const options = { cwd: folder, encoding: 'utf8', timeout: 50_000 } as const;
  const { status, stdout, stderr } = spawnSync(
    process.execPath,
    [bin, ...line.split(' ')],
    options,
  );
  return { status, stdout, stderr, json: () => JSON.parse(stdout) };
}

it.each([
  ['commonjs', "'./users/users.controller'"],
  ['module', "'./users/users.controller.js'"],
])(
  'scaffolds an allowlist for a %s app with no McpModule, which boots as it is',
  (type, specifier) => {
    const project = projects[type];
    const { status, stdout } = run('scaffold dist/feature.module.js', project);
    expect(status).toBe(0);
    expect(stdout).toContain(`import { UsersController } from ${specifier};`);
    expect(stdout).toMatch(/^\/\/ import \{ AuthController/m);
    expect(stdout).toMatch(/credentials.*\n {2}\/\/ routeTool\(AuthController, 'emailLogin'/);
    expect(stdout).toMatch(/readOnlyHint.*\n {2}\/\/ routeTool\(UsersController, 'search'/);
    expect(stdout).toMatch(/GET \/users\/events cannot be a tool: .*@Sse/);

    project.add('mcp.tools.js', stdout);
    const root = project.add(
      'app.module.js',
      rootWith('mcpTools', `import { mcpTools } from './mcp.tools.js';`),
    );
    const { tools } = run(`inspect ${root} --export boot --json`, project).json().servers[0];
    expect(tools.map(({ name, description }: any) => [name, description])).toEqual([
      ['check_in_users', 'POST /users/check-in'],
      ['find_all_users', 'Who\'s here?\n"All" of them, \\ */ \u2028 too.'],
      ['find_one_users', 'GET /users/:id'],
      ['purge_users', 'DELETE /staff'],
    ]);
    if (type === 'commonjs') return;

    // Beside sources with the controllers' types, and with nothing else of them.
    for (const [name, source] of Object.entries({ ...SOURCES, 'mcp.tools': stdout })) {
      const file = join(project.folder, 'src', `${name}.ts`);
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(
        file,
        source.replace(/^import.*nestjs\/common';|import.*swagger';|@Api.*\}\)|@\w+\([^)]*\)/g, ''),
      );
    }
    const compilerOptions = {
      noEmit: true,
      strict: true,
      noUnusedLocals: true,
      skipLibCheck: true,
      module: 'nodenext',
      types: ['node'],
      paths: { 'nestjs-mcp-controllers': [join(__dirname, '../../src/decorators/definitions.ts')] },
    };
    writeFileSync(
      join(project.folder, 'tsconfig.json'),
      JSON.stringify({ compilerOptions, files: ['src/mcp.tools.ts'] }),
    );
    expect(run('-p .', { ...project, bin: require.resolve('typescript/bin/tsc') })).toMatchObject({
      stdout: '',
      status: 0,
    });
  },
);

it('scaffolds methods that the compiler cannot see, and comments out the few with no description', () => {
  const project = projects.module;
  const root = project.add(
    'described.js',
    `${NEST} import { ApiOperation } from '@nestjs/swagger';
     const Says = () => ApiOperation({ summary: 'Described.' });
     const Crud = () => ({ prototype }: any) => {
       prototype.getMany = () => [];
       for (const one of [Get('many'), Says()]) one(prototype, 'getMany', { value: prototype.getMany });
     };
     @Crud() @Controller() export class Notes {
       @Get('a') @Says() open() {}
       @Get('b') @Says() private inner() {}
       @Get('c') silent() {}
       @Post('users/register') @Says() create() {}
     }
     @Controller() export class AuthController { @Post('renew') @Says() renew() {} }
     @Module({ controllers: [Notes, AuthController] }) export class A {}`,
  );
  const declarations = 'export declare class Notes {\n    private inner;\n}';
  writeFileSync(join(project.folder, 'dist/described.d.ts'), declarations);
  const { stdout } = run(`scaffold ${root}`);
  expect(stdout.match(/(?:\/\/ )?routeTool\(\w+, [^,]+/g)!.toSorted()).toEqual([
    "// routeTool(AuthController, 'renew'",
    "// routeTool(Notes, 'create'",
    "// routeTool(Notes, 'silent'",
    "routeTool(Notes, 'getMany' as never",
    "routeTool(Notes, 'inner' as never",
    "routeTool(Notes, 'open'",
  ]);
});

it('shows what a rule selects in preview mode, and reviews it', () => {
  const root = projects.module.add('rule.js', rootWith('[routeTools({ include: () => true })]'));
  const [server] = run(`inspect ${root} --json`).json().servers;
  expect(server.tools).toHaveLength(10);
  expect(server.warnings).toEqual([expect.stringMatching(/skipped GET \/users\/events: .*@Sse/)]);
  expect(server.review).toMatchObject({
    credentials: ['back_auth', 'email_login_auth', 'refresh_auth'],
    readLikePosts: ['search_users'],
    undescribed: server.tools
      .map(({ name }: any) => name)
      .filter((name: string) => name !== 'find_all_users'),
  });
  expect(run(`inspect ${root}`).stdout).toMatch(
    /Review:\n.*credentials \(3\).*\n.*looks like a read \(1\).*\n.*No description \(9\).*\n.*costs 2,\d{3} characters/,
  );
  expect(run(`snapshot ${root} --json`).json().tools).toBe(10);
});

it('flags GETs that act or may, and routes whose results hold secrets under any key', () => {
  const root = projects.module.add(
    'flagged.js',
    `${NEST} import { McpModule, McpTool } from 'nestjs-mcp-controllers';
     const tool = (name, more) => McpTool({ name, description: 'Does it.', ...more });
     @Controller() class Admin {
       @tool('deactivate') @Get('shelves/deactivate/:id') shelve() {}
       @tool('sync') @Get('mail') syncMail() {}
       @tool('decided', { readOnlyHint: true }) @Get('orders') orderStatus() {}
       @tool('plain') @Get('settings') settings() {}
       @tool('backup') @Post('backups') take() {}
       @tool('settings_export') @Get('config/export') all() {}
       @tool('report_export') @Get('reports/export') report() {}
       @tool('invitation') @Post('members') createInvitation() {}
     }
     @Module({ controllers: [Admin], imports: [McpModule.forRoot({ allowUnauthenticated: true })] })
     export class AppModule {}`,
  );
  const [{ review, tools }] = run(`inspect ${root} --json`).json().servers;
  expect(review.actingGets).toEqual(['deactivate', 'sync']);
  expect(review.sensitive).toEqual(['backup', 'invitation', 'settings_export']);
  // A verb that may be a noun is only flagged. A clear one makes the tool a write.
  const named = (name: string) => tools.find((one: any) => one.name === name);
  expect(named('sync')).toMatchObject({ readOnlyHint: true, unguarded: false });
  expect(named('deactivate')).toMatchObject({ readOnlyHint: false, unguarded: true });

  const { stdout } = run(`inspect ${root}`);
  expect(stdout).toMatch(/A GET that may change data \(2\)\..*: deactivate, sync\n/);
  expect(stdout).toMatch(/or an invitation \(3\)\..*: backup, invitation, settings_export\n/);
});

describe.each([
  ['commonjs', 'void bootstrap().catch(() => process.exit(1));'],
  ['module', 'await bootstrap();'],
])('a main.js of a %s app', (type, start) => {
  const main = `import { NestFactory } from '@nestjs/core';
    ${NEST} @Module({}) export class AppModule { constructor() { console.log('A provider was built.'); } }
    async function bootstrap() { await (await NestFactory.create(AppModule)).listen(0, '127.0.0.1'); }
    ${start}`;

  it.each(['inspect', 'snapshot', 'scaffold'])(
    'is not started by %s, which says what to pass',
    (name) => {
      projects[type].add('started/app.module.js', '');
      const file = projects[type].add('started/main.js', main);
      expect(run(`${name} ${file}`, projects[type])).toMatchObject({
        status: 2,
        stdout: '',
        stderr: `nestjs-mcp: ${file} starts the app when it is loaded. Pass dist/started/app.module.js instead.\n`,
      });
    },
  );

  it.each([
    [
      'var __webpack_exports__ = {};',
      /starts the app .* Add the root module to the bundler's entries/,
    ],
    ['class NestFactoryStatic {}', /has Nest bundled into it/],
  ])('points to the recipe when it is a bundle: %s', (mark, message) => {
    const file = projects[type].add('bundled/main.js', `${mark}\n${main}`);
    expect(run(`inspect ${file}`, projects[type])).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(message),
    });
  });
});

it('counts for --strict only the guards that may authenticate', () => {
  const root = projects.module.add(
    'guards.js',
    `${NEST} import { ThrottlerGuard, ThrottlerModule } from '@nestjs/throttler'; import { ClsModule } from 'nestjs-cls';
     import { McpModule, McpTool } from 'nestjs-mcp-controllers';
     class JwtGuard { canActivate() { return true; } }
     class LogGuard { canActivate() { return true; } }
     @Controller() class C {
       @Delete('a') @McpTool() open() {}
       @Delete('b') @McpTool() @UseGuards(ThrottlerGuard) throttled() {}
       @Delete('c') @McpTool() @UseGuards(LogGuard) logged() {}
       @Delete('d') @McpTool() @UseGuards(JwtGuard) guarded() {}
     }
     @Module({ controllers: [C], imports: [ClsModule.forRoot(), ThrottlerModule.forRoot([]), McpModule.forRoot({ allowUnauthenticated: true })] })
     export class A {}`,
  );
  const unguarded = (flags: string) => {
    const { status, json } = run(`inspect ${root} --strict --json${flags}`);
    return [status, json().servers[0].tools.map((one: any) => one.unguarded)];
  };
  expect(unguarded('')).toEqual([1, [true, true, false, false]]);
  expect(unguarded(' --guard JwtGuard')).toEqual([1, [true, true, true, false]]);
  expect(run(`inspect ${root} --guard JwtGaurd`)).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/"JwtGaurd".*JwtGuard/),
  });
});

it('reads the paths of RouterModule, and the settings of --env-file', () => {
  const root = projects.module.add(
    'router.js',
    `${NEST} import { RouterModule } from '@nestjs/core'; import { McpModule, McpTool } from 'nestjs-mcp-controllers';
     const [first, second] = process.env.AREAS.split(',');
     @Controller('users') class One { @Get() @McpTool() list() {} }
     @Controller('users') class Two { @Get() @McpTool() list() {} }
     @Module({ controllers: [One] }) class First {}
     @Module({ controllers: [Two] }) class Second {}
     const routes = [{ path: first, module: First, children: [{ path: second, module: Second }] }];
     @Module({ imports: [First, Second, RouterModule.register(routes), McpModule.forRoot({ allowUnauthenticated: true })] })
     export class A {}`,
  );
  writeFileSync(join(projects.module.folder, '.env'), 'AREAS="shop,admin"\r\n');
  expect(run(`inspect ${root}`)).toMatchObject({
    status: 3,
    stderr: expect.stringContaining('--env-file .env'),
  });
  const { tools } = run(`inspect ${root} --json --env-file .env`).json().servers[0];
  expect(tools.map(({ route }: any) => route)).toEqual([
    'GET /shop/admin/users',
    'GET /shop/users',
  ]);
});
