import { readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';

const SOURCE = join(__dirname, '../../src');
const STATIC_IMPORT = /^(?:import|export) (?!type )[^;]*? from '([^']+)';$/gm;

/** What importing the package loads: its files, from `src/`, and other packages. */
function loadedAtOnce() {
  const loaded = new Set(['index.ts']);
  for (const file of loaded) {
    if (!file.endsWith('.ts')) continue;
    for (const [, path] of readFileSync(join(SOURCE, file), 'utf8').matchAll(STATIC_IMPORT)) {
      const own = relative(SOURCE, join(SOURCE, dirname(file), path.replace(/\.js$/, '.ts')));
      loaded.add(path.startsWith('.') ? own : path);
    }
  }
  return [...loaded];
}

it.each([
  ['the SDK', /^@modelcontextprotocol\//],
  ['uploads', /^files\/(?!check-)|body\/(write|file)-body|^mime-types/],
  ['approval', /^approval\/(?!check-)/],
  ['built-in tools and search', /\.tool\.ts$|\/search\/|^porter2/],
  ['shortening', /^budget\/(?!fit-to-budget)/],
  ['whole jobs', /^(scripts|each|edit|downloads)\/|^paging\/(?!check-|paging-arguments)/],
  ['skills', /^skills\//],
  ['tasks', /^tasks\/(?!check-)/],
  ['the authorization server', /login-server|^login\/(oauth|pages)\/|^oidc-provider/],
  ['visibility guards', /^authorization\/visibility-guards/],
  ['stdio', /^transport\/stdio\//],
])('importing the package does not load %s', (_, pattern) => {
  const loaded = loadedAtOnce();
  expect(loaded).toContain('dispatch/dispatcher.ts');
  expect(loaded.filter((one) => pattern.test(one))).toEqual([]);
});

describe("Nest's routes get a step before their handlers", () => {
  /** The step is added once in a process, so each app has its own copy of Nest. */
  async function hasStep(where: string) {
    jest.resetModules();
    const { Controller, Get, Global, Inject, Injectable, Module } = await import('@nestjs/common');
    const { LazyModuleLoader } = await import('@nestjs/core');
    const { Test } = await import('@nestjs/testing');
    const { McpModule, McpTool, ...mcp } = await import('nestjs-mcp-controllers');
    const { hasStepBeforeHandlers } = await import('../../src/nest/before-handler.js');
    const taskOn = (place: string) => ({ task: place === where || undefined });

    @Controller()
    class Reports {
      @Get('a') @McpTool(taskOn('a route')) decorated() {}
      @Get('b') listed() {}
      @Get('c') selected() {}
    }
    @Injectable()
    class Exports {
      @McpTool(taskOn('a provider')) run() {}
    }
    @Injectable()
    class Archive {
      @McpTool(taskOn('a lazy provider')) pack() {}
    }
    @Module({ providers: [Archive] })
    class ArchiveModule {}
    @Global()
    @Module({})
    class EarlyModule {
      @Inject(LazyModuleLoader) loader!: any;
      async onModuleInit() {
        await this.loader.load(() => ArchiveModule);
      }
    }
    const tools = [
      mcp.routeTool(Reports, 'listed', taskOn('routeTool()')),
      mcp.defineTool({ name: 'defined', execute: () => 1, ...taskOn('defineTool()') }),
      mcp.routeTools({
        include: ({ handler }) => handler === 'selected',
        options: where === 'routeTools()' ? () => ({ task: true }) : undefined,
      }),
    ];
    const module = await Test.createTestingModule({
      imports: [EarlyModule, McpModule.forRoot({ allowUnauthenticated: true, tools })],
      controllers: [Reports],
      providers: [Exports],
    }).compile();
    await (await module.createNestApplication({ logger: false }).init()).close();
    return hasStepBeforeHandlers();
  }

  it.each([
    'a route',
    'a provider',
    'a lazy provider',
    'routeTool()',
    'defineTool()',
    'routeTools()',
  ])('for a `task` on %s', async (where) => expect(await hasStep(where)).toBe(true));

  it('only for a `task`', async () => expect(await hasStep('nothing')).toBe(false));
});
