import {
  All,
  Body,
  Controller,
  Delete,
  Get,
  Global,
  Injectable,
  Module,
  Param,
  Patch,
  Post,
  Put,
  SetMetadata,
  Sse,
  UploadedFile,
} from '@nestjs/common';
import { NestFactory, Reflector } from '@nestjs/core';
import {
  defineTool,
  McpAuthorizer,
  McpModule,
  McpRegistry,
  McpTool,
  routeTool,
} from 'nestjs-mcp-controllers';
import { adapters } from '../support/adapters.js';
import { connect, resultOf, startApp, type AppSpec } from '../support/app.js';
import { rpc, send } from '../support/raw.js';

const Level = Reflector.createDecorator<number>();
const Roles = (...roles: string[]) => SetMetadata('roles', roles);

@Controller('projects')
@Roles('member')
class ProjectsController {
  @Get()
  @McpTool({
    title: 'Projects',
    description: 'Lists them.',
    tags: ['read'],
    meta: { 'example.com/ui': 1 },
  })
  list() {
    return ['one'];
  }
  @Get(':projectId/open-issues')
  @McpTool()
  issues(@Param('projectId') _id: string) {}
  @Post()
  @McpTool()
  @Roles('admin')
  @Level(3)
  create() {}
  @Post('search')
  @McpTool({ readOnlyHint: true, openWorldHint: false })
  search() {}
  @Put(':id')
  @McpTool()
  replace() {}
  @Patch(':id')
  @McpTool()
  update() {}
  @Delete(':id')
  @McpTool()
  remove() {}
  @Get('internal/stats')
  stats() {
    return { count: 1 };
  }
}

const controllers = [ProjectsController];
const namesOf = async (spec: AppSpec) =>
  (await (await (await startApp(spec)).connect()).listTools()).tools.map(({ name }) => name);
const bootError = (spec: AppSpec) =>
  startApp(spec).then(
    () => 'it booted',
    (error) => error.message,
  );

describe('the catalog', () => {
  it('lists only decorated routes, by name, with default names and every hint', async () => {
    const { tools } = await (await (await startApp({ controllers })).connect()).listTools();
    const hints = (readOnlyHint, destructiveHint, idempotentHint) => ({
      readOnlyHint,
      destructiveHint,
      idempotentHint,
    });

    expect(tools.map(({ name, annotations }) => [name, annotations])).toEqual([
      ['delete_projects_by_id', hints(false, true, true)],
      ['get_projects', hints(true, false, true)],
      ['get_projects_by_project_id_open_issues', hints(true, false, true)],
      ['patch_projects_by_id', hints(false, true, false)],
      ['post_projects', hints(false, true, false)],
      ['post_projects_search', { ...hints(true, false, false), openWorldHint: false }],
      ['put_projects_by_id', hints(false, true, true)],
    ]);
    expect(tools[1]).toMatchObject({
      title: 'Projects',
      description: 'Lists them.',
      _meta: { 'example.com/ui': 1 },
    });
    expect(tools[1]).not.toHaveProperty('tags');
  });

  it('publishes the identity', async () => {
    const identity = {
      name: 'tracker',
      version: '2.0.0',
      title: 'Tracker',
      icons: [{ src: 'https://example.com/icon.png' }],
    };
    const server = await startApp({ controllers, mcp: { ...identity, instructions: 'Be brief.' } });
    const client = await server.connect({ era: 'legacy' });
    expect(client.getServerVersion()).toEqual(identity);
    expect(client.getInstructions()).toBe('Be brief.');
    expect(
      (await (await startApp({ controllers })).connect({ era: 'legacy' })).getServerVersion(),
    ).toEqual({ name: 'nest-api', version: '1.0.0' });
  });

  it('adds routeTool() routes, whose options override the decorator', async () => {
    const tools = [
      routeTool(ProjectsController, 'stats'),
      routeTool(ProjectsController, 'list', { name: 'all' }),
    ];
    const client = await (await startApp({ controllers, mcp: { tools } })).connect();
    const listed = (await client.listTools()).tools;

    expect(listed).toHaveLength(8);
    expect(listed[0]).toMatchObject({ name: 'all', description: 'Lists them.' });
    expect(resultOf(await client.callTool({ name: 'get_projects_internal_stats' }))).toEqual({
      count: 1,
    });
  });

  it('is an allowlist when `discover` is false', async () => {
    expect(
      await namesOf({
        controllers,
        mcp: { discover: false, tools: [routeTool(ProjectsController, 'list')] },
      }),
    ).toEqual(['get_projects']);
    expect(
      await namesOf({ controllers, mcp: { discover: false, tools: [ProjectsController] } }),
    ).toHaveLength(7);
    expect(await namesOf({ controllers, mcp: { tools: [ProjectsController] } })).toHaveLength(7);
  });

  it('holds only read-only tools with `readOnly`', async () => {
    const client = await (await startApp({ controllers, mcp: { readOnly: true } })).connect();
    expect((await client.listTools()).tools).toHaveLength(3);
    await expect(client.callTool({ name: 'post_projects' })).rejects.toThrow('not found');
  });

  it('leaves out an override that does not opt in again', async () => {
    @Controller('archive')
    class ArchiveController extends ProjectsController {
      @Get()
      override list() {
        return [];
      }
    }
    const names = await namesOf({ controllers: [ArchiveController] });
    expect(names).toContain('post_archive');
    expect(names).not.toContain('get_archive');
  });

  it('calls an @All() route with POST', async () => {
    @Controller()
    class RootController {
      @All()
      @McpTool()
      any() {}
    }
    expect(await namesOf({ controllers: [RootController] })).toEqual(['post_root']);
  });
});

describe('McpRegistry', () => {
  let registry: McpRegistry;
  beforeAll(async () => {
    registry = (
      await startApp({ controllers, setup: (app) => app.setGlobalPrefix('api') })
    ).app.get(McpRegistry);
  });
  const tool = (name: string) => registry.getTools().find((one) => one.name === name)!;

  it('gives frozen entries with no handler', () => {
    const entry = tool('get_projects');
    expect(entry).toMatchObject({
      kind: 'route',
      method: 'GET',
      path: '/api/projects',
      tags: ['read'],
      scopes: [],
    });
    expect([registry.getTools(), entry, entry.tags, entry.inputSchema].every(Object.isFrozen)).toBe(
      true,
    );
    expect(Object.keys(entry).filter((key) => typeof entry[key] === 'function')).toEqual([
      'getMetadata',
    ]);
  });

  it('reads metadata from the method, then from the class', () => {
    expect(tool('post_projects').getMetadata('roles')).toEqual(['admin']);
    expect(tool('get_projects').getMetadata('roles')).toEqual(['member']);
    expect(tool('post_projects').getMetadata(Level)).toBe(3);
    expect(() => tool('post_projects').getMetadata(Roles as any)).toThrow('Pass the key');
  });

  it('finds the tool of a route, declared or requested', () => {
    const update = { name: 'patch_projects_by_id', endpoint: '/mcp' };
    expect(registry.toolForRoute('PATCH', '/api/projects/:id')).toEqual(update);
    expect(registry.toolForRoute('patch', 'api/projects/7/?draft=1')).toEqual(update);
    expect(registry.toolForRoute('GET', '/api/projects/internal/stats')).toBeUndefined();
    expect(registry.toolForRoute('POST', '/api/projects/7')).toBeUndefined();
  });

  it('names the servers when asked for one that does not exist', () => {
    expect(() => registry.getTools({ server: 'nope' })).toThrow(
      'There is no MCP server "nope". Pass one of: "default".',
    );
  });
});

describe('the module', () => {
  it('takes options from a factory, and the authorizer from beside it', async () => {
    @Module({ providers: [{ provide: 'name', useValue: 'from-config' }], exports: ['name'] })
    class ConfigModule {}
    const module = McpModule.forRootAsync({
      imports: [ConfigModule],
      inject: ['name'],
      authorizer: { authorize: () => ({ subject: 'ada' }) },
      useFactory: async (name: string) => ({ name, path: 'agents/v1/' }),
    });
    const { origin } = await startApp({ controllers, mcp: false, imports: [module] });
    expect((await connect(`${origin}/agents/v1`, { era: 'legacy' })).getServerVersion()?.name).toBe(
      'from-config',
    );
  });

  it.each(adapters)('mounts nothing when disabled, on $name', async (adapter) => {
    const { url, app } = await startApp({
      adapter,
      controllers,
      mcp: { enabled: false, allowUnauthenticated: false },
    });
    expect((await send(url, { body: rpc('tools/list') })).status).toBe(404);
    expect(app.get(McpRegistry).getTools()).toEqual([]);
  });

  it("lets a worker's application context boot and read the catalog", async () => {
    @Module({ controllers, imports: [McpModule.forRoot({ allowUnauthenticated: true })] })
    class AppModule {}
    const context = await NestFactory.createApplicationContext(AppModule, {
      logger: false,
      abortOnError: false,
    });
    expect(context.get(McpRegistry).getTools()).toHaveLength(7);
    await context.close();
  });

  it('warns of what hosts dislike', async () => {
    const tools = Array.from({ length: 41 }, (_, index) =>
      defineTool({ name: `tool_${index}`, execute() {} }),
    );
    tools.push(defineTool({ name: 'a'.repeat(41), description: 'x'.repeat(2049), execute() {} }));
    const { logs } = await startApp({ mcp: { tools } });
    expect(logs.warn).toEqual([
      expect.stringContaining('more than 40 characters'),
      expect.stringContaining('2048'),
      expect.stringContaining('has 42 tools'),
    ]);
  });
});

describe('the boot fails', () => {
  it('with every problem at once, each with class, method and fix', async () => {
    @Controller('bad')
    class BadController {
      @Get('a') @McpTool({ name: 'same' }) first() {}
      @Get('b') @McpTool({ name: 'same' }) second() {}
      @Get('c') @McpTool({ name: 'has.dot' }) dotted() {}
      @Post('d') @McpTool() upload(@UploadedFile() _file: unknown) {}
      @Sse('e') @McpTool() events() {}
      @Get('f') twice() {}
      @Get('g') @McpTool({ omitt: ['role'] } as any) misspelt() {}
      @Get('h') @McpTool({ server: 'elsewhere' }) lost() {}
      @Get(':id') any() {}
      @Get('me') @McpTool() shadowed() {}
      helper() {}
      @McpTool() bare(_args: unknown) {}
    }
    @Controller('unused')
    class UnusedController {
      @Get() list() {}
    }
    @Injectable()
    class Misplaced {
      @Get() @McpTool() list() {}
    }
    @Controller('tenants/:tenant')
    class TenantController {
      @McpTool() sum(@Body() _args: object) {}
    }
    const tools = [
      routeTool(BadController, 'twice'),
      routeTool(BadController, 'twice', { name: 'again' }),
      routeTool(BadController, 'helper'),
      routeTool(UnusedController, 'list'),
      defineTool({ name: 'needy', inject: ['missing'], execute() {} }),
    ];

    const message = await bootError({
      controllers: [BadController, TenantController],
      providers: [Misplaced],
      mcp: { tools, allowUnauthenticated: false },
    });
    const expected = [
      /BadController\.second as an MCP tool: BadController\.first has the name "same" too\. Give one/,
      /BadController\.dotted .*"has\.dot" is not legal\. Give it a `name`/,
      /BadController\.upload .*takes a file.*`files: /,
      /BadController\.events .*@Sse\(\).*add a route/,
      /BadController\.twice .*selected twice\. Keep one/,
      /BadController\.misspelt .*`omitt` is not an option\. Use one of/,
      /BadController\.lost .*no server "elsewhere"\. Set `server`/,
      /BadController\.shadowed .*takes GET \/bad\/me first\. Declare/,
      /BadController\.helper .*not mounted: it has no route\. Add/,
      /BadController\.bare .*no decorator.*@Body\(\)/,
      /UnusedController\.list .*not mounted.*`controllers`/,
      /Misplaced\.list .*not mounted.*Move the class/,
      /TenantController\.sum .*"tenant".*move it to a provider/,
      /defineTool\("needy"\) .*injects missing.*`providers`/,
      /no authorizer\. Set `authorizer`.*`allowUnauthenticated: true`/,
    ];
    for (const problem of expected) expect(message).toMatch(problem);
    expect(message).toContain(`has ${expected.length} problems`);
  });

  const authorizer = { authorize: () => false as const };
  const provided = { provide: McpAuthorizer, useValue: authorizer };
  @Global()
  @Module({ providers: [provided] })
  class OtherModule {}
  @Controller('mcp')
  class SquatterController {
    @Post() squat() {}
  }
  const second = (options: object) => [
    McpModule.forRoot({ tools: [ProjectsController], ...options }),
  ];

  it.each<[string, AppSpec, RegExp]>([
    ['an empty server', { controllers: [] }, /it is empty\. Put @McpTool\(\)/],
    ['an empty allowlist', { mcp: { discover: false } }, /empty, since `discover` is false/],
    [
      'a listed class with no tools',
      { mcp: { tools: [SquatterController] } },
      /lists SquatterController, which has no @McpTool\(\)/,
    ],
    [
      'an authorizer and allowUnauthenticated',
      { mcp: { authorizer, allowUnauthenticated: true } },
      /both an authorizer and `allowUnauthenticated`/,
    ],
    [
      'a provided authorizer and allowUnauthenticated',
      { providers: [provided] },
      /both an authorizer/,
    ],
    [
      'two provided authorizers',
      { providers: [provided], imports: [OtherModule], mcp: { allowUnauthenticated: false } },
      /each provide McpAuthorizer/,
    ],
    ['an authorizer with no method', { mcp: { authorizer: {} as any } }, /no `authorize` method/],
    [
      'a second server that counts on the provided authorizer',
      {
        providers: [provided],
        mcp: { allowUnauthenticated: false },
        imports: second({ id: 'b', path: '/b' }),
      },
      /"b": it has no authorizer/,
    ],
    ['two servers with one id', { imports: second({ authorizer, path: '/b' }) }, /the same id/],
    ['two servers at one path', { imports: second({ authorizer, id: 'b' }) }, /is at \/mcp too/],
    [
      'a route at the endpoint',
      { controllers: [ProjectsController, SquatterController] },
      /SquatterController\.squat is at \/mcp too/,
    ],
    ['an unknown option', { mcp: { alowedHosts: [] } as any }, /`alowedHosts` is not an option/],
    [
      'an unknown limit',
      { mcp: { limits: { timeout: 5 } as any } },
      /`limits\.timeout` is not an option/,
    ],
    [
      'a limit that is no number',
      { mcp: { limits: { timeoutMs: Number.NaN } } },
      /`limits\.timeoutMs` must be a whole number/,
    ],
    [
      'a flag read from the environment as text',
      { mcp: { allowUnauthenticated: 'false' as any } },
      /must be true or false/,
    ],
    ['a path with a parameter', { mcp: { path: '/:tenant/mcp' } }, /`path` must be a plain path/],
    ['a short secret', { mcp: { confirmation: { secret: 'short' } } }, /at least 32 bytes/],
  ])('on %s', async (_, spec, problem) => {
    expect(await bootError({ controllers, ...spec })).toMatch(problem);
  });
});

it('names the built-in tools in the log, and counts them apart', async () => {
  const lines: string[] = [];
  const logger = { log: (line: string) => lines.push(line), warn() {}, error() {} };
  await startApp({
    mcp: { search: true, tools: [defineTool({ name: 'ping', execute: () => 'pong' })] },
    setup: (app) => app.useLogger(logger),
  });
  expect(lines).toContainEqual(
    expect.stringMatching(/^Mapped \{\/mcp, MCP\} with 1 tools, and the built-in .*search_tools/),
  );
});
