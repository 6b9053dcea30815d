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
