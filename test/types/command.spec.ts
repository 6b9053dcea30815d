import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { EXPECTED_SCHEMAS, schemasByName } from './expected-schemas.js';

const { createProject } = require('../cli/project.cjs');
const { installOnce } = require('../support/install-once.cjs');

const COMPILERS = {
  5: join(__dirname, 'compilers/node_modules/typescript5'),
  6: dirname(require.resolve('typescript/package.json')),
  7: join(__dirname, 'compilers/node_modules/typescript7'),
};
const compilerOptions = {
  ...require('./app/tsconfig.json').compilerOptions,
  paths: { '@shared/*': ['./src/shared/*'] },
  rootDir: 'src',
  outDir: 'dist',
};
const ROOT_MODULE = `import { Module } from '@nestjs/common';
  import { McpModule, routeTools } from 'nestjs-mcp-controllers';
  import { DecoratedController } from './decorated.controller.js';
  import * as inherited from './inherited.controllers.js';
  import { IssuesController } from './issues.controller.js';
  import { OddController } from './odd.controller.js';
  import { mcpTypes } from './mcp.types.js';
  const tools = [routeTools({ include: () => true })];
  @Module({
    imports: [McpModule.forRoot({ allowUnauthenticated: true, tools, types: mcpTypes })],
    controllers: [IssuesController, DecoratedController, OddController, ...Object.values(inherited)],
  })
  export class AppModule {}`;

let project: any;
const pathOf = (name: string) => join(project.folder, name);
const read = (name: string) => fs.readFileSync(pathOf(name), 'utf8');

function write(name: string, content: string | object) {
  fs.mkdirSync(dirname(pathOf(name)), { recursive: true });
  fs.writeFileSync(pathOf(name), typeof content === 'string' ? content : JSON.stringify(content));
}

function useCompiler(version: keyof typeof COMPILERS) {
  fs.rmSync(pathOf('node_modules/typescript'), { force: true });
  fs.symlinkSync(COMPILERS[version], pathOf('node_modules/typescript'), 'junction');
}

function node(...args: string[]) {
  const options = { cwd: project.folder, encoding: 'utf8', timeout: 110_000 } as const;
  const { status, stdout, stderr } = spawnSync(process.execPath, args, options);
  return { status, stdout, stderr, json: () => JSON.parse(stdout) };
}
const run = (line: string) => node(project.bin, ...line.split(' '));

beforeAll(() => {
  installOnce(join(__dirname, 'compilers'));
  project = createProject('module');
  fs.cpSync(join(__dirname, 'app'), pathOf('src'), { recursive: true });
  write('tsconfig.json', { compilerOptions, include: ['src'] });
  // Before the first run, it imports a file that does not exist.
  write('src/app.module.ts', ROOT_MODULE);
  useCompiler(6);
  expect(run('types')).toMatchObject({ status: 0, stderr: '' });
}, 300_000);
afterAll(() => project.remove());

it.each([5, 7] as const)('writes the same file with TypeScript %i as with 6', (version) => {
  useCompiler(version);
  expect(run('types --out other/mcp.types.ts')).toMatchObject({ status: 0, stderr: '' });
  expect(read('other/mcp.types.ts')).toBe(read('src/mcp.types.ts'));
});

it.each([
  ['tsc', () => expect(node(join(COMPILERS[6], 'bin/tsc'), '--noCheck').status).toBe(0)],
  ['SWC', () => project.build(pathOf('src'))],
])(
  'gives exact schemas to an app that %s built, and inspect and snapshot see them',
  (_name, build) => {
    fs.rmSync(pathOf('dist'), { recursive: true, force: true });
    build();
    const [server] = run('inspect dist/app.module.js --json').json().servers;
    expect(schemasByName(server.tools)).toEqual(EXPECTED_SCHEMAS);
    expect(run('snapshot dist/app.module.js').status).toBe(0);
    expect(read('mcp.snapshot.json')).toContain('What the issue is about.');
  },
);

it('compares with --check, whatever the line endings, and writes nothing', () => {
  useCompiler(7);
  const text = read('src/mcp.types.ts');
  write('crlf.ts', `\uFEFF${text.replaceAll('\n', '\r\n')}`);
  expect(run('types --check --out crlf.ts')).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('crlf.ts is up to date: 28 handlers.'),
  });
  const stale = text.replace('"lives"', '"legs"');
  write('stale.ts', stale);
  expect(run('types --check --out stale.ts')).toMatchObject({
    status: 1,
    stdout: expect.stringContaining('stale.ts is out of date'),
  });
  expect(read('stale.ts')).toBe(stale);
  expect(run('types --check --out absent.ts').stdout).toContain('absent.ts is missing');
});

describe.each([5, 6, 7] as const)('in a monorepo, with TypeScript %i', (version) => {
  beforeAll(() => {
    useCompiler(version);
    const options = {
      ...compilerOptions,
      rootDir: '../..',
      paths: { '@lib': ['../../libs/lib/index.ts'] },
    };
    write('libs/lib/tsconfig.json', { compilerOptions: { composite: true } });
    write(
      'libs/lib/index.ts',
      `import { Body, Controller, Post } from '@nestjs/common';
      @Controller('lib') export class LibController { @Post() add(@Body() body: { fromLib: string }) {} }`,
    );
    write('apps/api/tsconfig.json', { files: [], references: [{ path: './tsconfig.app.json' }] });
    write('apps/api/tsconfig.app.json', {
      compilerOptions: options,
      include: ['src'],
      references: [{ path: '../../libs/lib' }],
    });
    write(
      'apps/api/src/gaps.controller.ts',
      `import { Body, Controller, Post, Query } from '@nestjs/common';
      import type { Missing } from './missing.js';
      export { LibController } from '@lib';
      interface Child extends Missing { own: string }
      class Odd { #secret = 1; [Symbol.toStringTag] = ''; '__proto__' = 1; lookup = new Map<string, string>(); }
      class ToEntity { transform(value: any) { return new Odd(); } }
      @Controller('gaps') export class GapsController {
        @Post('a') whole(@Body() body: Missing) {}
        @Post('b') part(@Body() body: { list: { one: Missing }[] }) {}
        @Post('c') child(@Body() body: Partial<Child>) {}
        @Post('d') untyped(@Body() body: any, @Query('q') q) {}
        @Post('e') generic<T extends { id: string }>(@Body() body: T) {}
        @Post('f') odd(@Body() body: Odd) {}
        @Post('g') converted(@Body('id', ToEntity) entity: Odd) {}
        @Post('h') shared(@Body() body: { odd: Odd; set: Set<string>; map: Map<1, 1> }) {}
      }`,
    );
  });

  it('reads the libraries too, and says what it could not read and why', () => {
    const { status, stdout } = run('types --project apps/api/tsconfig.app.json');
    expect(status).toBe(0);
    const at = (line: number) => `(apps/api/src/gaps.controller.ts:${line})`;
    expect(stdout.split('\n').slice(3, -1)).toEqual([
      `  - @Body() of GapsController.child ${at(10)}: it extends Missing, which cannot be resolved. Check its import.`,
      `  - @Body('id') of GapsController.converted ${at(14)}: ToEntity converts it, and its transform() does not declare what it takes.`,
      `  - @Body() of GapsController.generic ${at(12)}: its type depends on a type parameter.`,
      `  - @Body() of GapsController.odd ${at(13)}: "lookup": JSON has no Map.`,
      `  - @Body() of GapsController.part ${at(9)}: "list[].one": its type cannot be resolved. Check its import.`,
      `  - @Body() of GapsController.shared ${at(15)}: "set": JSON has no Set.`,
      `  - @Body() of GapsController.shared ${at(15)}: "map" and 1 more: JSON has no Map.`,
      `  - @Body() of GapsController.untyped ${at(11)}: its type is any.`,
      `  - @Query('q') of GapsController.untyped ${at(11)}: it has no type.`,
      `  - @Body() of GapsController.whole ${at(8)}: its type cannot be resolved. Check its import.`,
    ]);
    const text = read('apps/api/src/mcp.types.ts');
    const { definitions } = JSON.parse(text.slice(text.indexOf('= {') + 2, -2));
    expect(definitions['LibController.add.body'].required).toEqual(['fromLib']);
    expect(definitions.Odd.properties).toEqual({ lookup: {} });
    // Its other fields are unknown, so it must not be closed.
    expect(definitions['GapsController.child.body'].additionalProperties).toEqual({});
  });

  it.each([
    ['apps/api/tsconfig.json', /have no routes.* apps\/api\/tsconfig\.app\.json/],
    ['broken.json', /TypeScript cannot read broken\.json: .*absent/],
  ])('refuses the project %s', (file, message) => {
    write('broken.json', { extends: './absent.json' });
    expect(run(`types --project ${file}`)).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(message),
    });
  });
});

it.each([
  ['types dist/main.js', /takes no file/],
  ['types --timeout 5', /--timeout is an option of inspect/],
  ['types --project absent.json', /There is no file absent\.json/],
  ['types --out src/types.json', /--out must name a TypeScript file/],
  ['types --out src/app.module.ts', /holds other code, which would be lost/],
])('refuses "%s"', (line, message) => {
  useCompiler(7);
  expect(run(line)).toMatchObject({ status: 2, stderr: expect.stringMatching(message) });
  expect(read('src/app.module.ts')).toBe(ROOT_MODULE);
});

it.each(['4.9.5', '7.0.2'])('says that TypeScript %s cannot be used', (version) => {
  write('old/tsconfig.json', {});
  write('old/node_modules/typescript/package.json', { version });
  expect(run('types --project old/tsconfig.json').stderr).toContain(
    `TypeScript ${version} has no API`,
  );
});
