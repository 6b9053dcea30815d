import { join } from 'node:path';
import { Body, Controller, Post, Put, type Type } from '@nestjs/common';
import { McpModule, McpTool, routeTool, routeTools } from 'nestjs-mcp-controllers';
import { openProject } from '../../src/cli/types/compiler.js';
import { readTypes } from '../../src/cli/types/read-types.js';
import { connect, errorOf, resultOf, startApp } from '../support/app.js';
import { DecoratedController } from './app/decorated.controller.js';
import {
  BirdsController,
  CatsController,
  DogsController,
  FishController,
} from './app/inherited.controllers.js';
import { IssuesController } from './app/issues.controller.js';
import { OddController } from './app/odd.controller.js';
import { EXPECTED_SCHEMAS, schemasByName } from './expected-schemas.js';

const everyRoute = [routeTools({ include: () => true })];
let types: any;

beforeAll(async () => {
  const { file } = readTypes(await openProject(join(__dirname, 'app/tsconfig.json')));
  types = JSON.parse(JSON.stringify(file));
});

async function start(controllers: Type[], mcp: object = {}) {
  const app = await startApp({ controllers, mcp: { types, tools: everyRoute, ...mcp } });
  const client = await app.connect();
  const { tools } = await client.listTools();
  const call = (name: string, args: Record<string, unknown>) =>
    client.callTool({ name, arguments: args });
  return { ...app, tools, schemas: schemasByName(tools) as any, call };
}

describe('an app with the types option', () => {
  let app: Awaited<ReturnType<typeof start>>;
  beforeAll(async () => {
    app = await start([
      IssuesController,
      DecoratedController,
      BirdsController,
      CatsController,
      DogsController,
      FishController,
      OddController,
    ]);
  });
  const refusalOf = async (name: string, args: Record<string, unknown>) =>
    JSON.stringify(errorOf(await app.call(name, args))).replaceAll('\\"', '"');

  it('publishes the declared types, wherever run-time metadata does not tell otherwise', () => {
    expect(app.schemas).toEqual(EXPECTED_SCHEMAS);
  });

  it('describes a tool by its doc comment, unless Swagger does', () => {
    expect(Object.fromEntries(app.tools.map((one) => [one.name, one.description]))).toMatchObject({
      list_issues: 'Lists the issues.',
      create_issues: 'Opens an Issue.',
      tag_issues: 'PUT /issues/:status/tags',
      validated_decorated: 'From Swagger.',
    });
  });

  it('warns only of the argument that is still unknown, and names the command', () => {
    expect(app.logs.warn).toEqual([
      expect.stringMatching(/^MCP tool anything_decorated .* Run `nestjs-mcp types`/),
    ]);
  });

  it('passes on what fits, with null where the type has it', async () => {
    const issue = {
      title: 'a',
      priority: 2,
      assignee: null,
      place: { city: 'Oslo' },
      counts: { x: 1 },
    };
    expect(resultOf(await app.call('create_issues', issue))).toEqual(issue);
    expect(resultOf(await app.call('list_issues', {}))).toEqual({});
    const order = { total: 1, size: { set: 'large' }, tags: { set: ['a'] } };
    expect(resultOf(await app.call('order_issues', order))).toEqual(order);
    const tagged = { status: 'open', tags: ['a'], note: { text: 'b' } };
    expect(resultOf(await app.call('tag_issues', tagged))).toEqual(tagged);
    const notice = { notice: { kind: 'sms', phone: '1' }, anyOther: 1 };
    expect(resultOf(await app.call('notify_issues', notice))).toEqual(notice);
  });

  it.each([
    ['add_odd', { body: { name: 'a' } }],
    ['add_odd', { body: [{ name: 'a' }, { name: 'b' }] }],
    ['search_odd', { where: { AND: [{ name: { in: ['a'] } }] }, rule: ['not', ['or', 'a', 'b']] }],
    ['adopt_odd', { pet: { lives: 9 } }],
    ['store_odd', { json: null, '#text': 'a' }],
  ])('passes on each form of a union to %s: %j', async (name, args) => {
    expect(resultOf(await app.call(name, args))).toEqual(args);
  });

  it.each([
    ['add_odd', { body: [{ title: 'a' }] }, /Valid arguments: body\[0\]\.name, /],
    ['adopt_odd', { cat: { legs: 4 } }, /Valid arguments: cat\.lives\./],
    [
      'create_issues',
      { name: 'a', priority: 1 },
      /"name"\. Valid arguments: title, status, priority, /,
    ],
    ['list_issues', { state: 'open' }, /"state"\. Valid arguments: status, limit, sort\./],
    ['plain_decorated', { name: 'a', cache: 1 }, /"cache"\. Valid arguments: name, size\./],
    [
      'create_issues',
      { title: 'a', priority: 1, place: { town: 'Oslo' } },
      /"place\.town"\. Valid arguments: place\.city, place\.point\./,
    ],
    [
      'tag_issues',
      { status: 'open', tags: [], note: { body: 'b' } },
      /Valid arguments: note\.text\./,
    ],
    [
      'notify_issues',
      { notice: { kind: 'sms', address: 'a' } },
      /Valid arguments: notice\.kind, notice\.phone\./,
    ],
    [
      'outline_issues',
      { body: [{ text: 'a', children: [{ text: 'b', children: [{ label: 'c' }] }] }] },
      /"body\[0\]\.children\[0\]\.children\[0\]\.label"/,
    ],
    [
      'validated_decorated',
      { count: 1, letter: 'a', stops: [{ town: 'Oslo' }] },
      /stops\[0\]\.city/,
    ],
  ])('refuses a guessed name in %s, and gives the right ones: %j', async (name, args, expected) => {
    expect(await refusalOf(name, args)).toMatch(expected);
  });
});

it("lets a tool's options win, and name the recovered fields", async () => {
  class OwnBody {
    heading = '';
  }
  const { schemas, call } = await start([IssuesController, DecoratedController], {
    tools: [
      routeTool(IssuesController, 'create', {
        name: 'create',
        omit: ['status', 'place.point'],
        fixed: { priority: 1 },
        argumentDescriptions: { title: 'From the option.' },
      }),
      routeTool(IssuesController, 'update', { name: 'update', body: OwnBody }),
      routeTool(DecoratedController, 'validated', { name: 'validated', nullable: false }),
    ],
  });
  expect(schemas.create.properties.title.description).toBe('From the option.');
  expect(Object.keys(schemas.update.properties)).toEqual(['id', 'heading']);
  expect(schemas.validated.properties.photo).toEqual({ type: 'string' });
  expect(resultOf(await call('create', { title: 'a' }))).toEqual({ title: 'a', priority: 1 });
  for (const extra of [
    { status: 'open' },
    { place: { city: 'a', point: [1, 2] } },
    { place: { town: 'a' } },
  ]) {
    expect((await call('create', { title: 'a', ...extra })).isError).toBe(true);
  }
});

it('fixes a field in a body that is one object or a list of them', async () => {
  const { call } = await start([OddController], {
    tools: [routeTool(OddController, 'add', { name: 'add', fixed: { owner: 'ada' } })],
  });
  const [sent, received] = [{ name: 'a' }, { name: 'a', owner: 'ada' }];
  expect(resultOf(await call('add', { body: sent }))).toEqual({ body: received });
  expect(resultOf(await call('add', { body: [sent] }))).toEqual({ body: [received] });
  const foreign = { name: 'a', owner: 'max' };
  for (const body of [foreign, [foreign], [[sent]], ['a'], 'a', undefined]) {
    expect((await call('add', { body })).isError).toBe(true);
  }
});

it('applies to its own server only', async () => {
  const { origin, connect: connectFirst } = await startApp({
    controllers: [CatsController],
    imports: [
      McpModule.forRoot({
        id: 'plain',
        path: '/plain',
        allowUnauthenticated: true,
        tools: everyRoute,
      }),
    ],
    mcp: { types, tools: everyRoute },
  });
  const clients = [await connectFirst(), await connect(`${origin}/plain`)];
  const lists = await Promise.all(clients.map((client) => client.listTools()));
  expect(lists.map(({ tools }) => Object.keys(tools[0]!.inputSchema.properties!))).toEqual([
    ['lives'],
    [],
  ]);
});

describe('an entry', () => {
  /** `CatsController` as it may be after an edit, or in a bundle. */
  function changedCats({ name = 'CatsController', path = 'cats', route = Post(), body = Body() }) {
    @Controller(path)
    class Changed {
      @McpTool({ name: 'cats' })
      @route
      create(@body _body: unknown) {}
    }
    return Object.defineProperty(Changed, 'name', { value: name });
  }

  it('is found for a class that a bundler renamed', async () => {
    const { schemas } = await start([changedCats({ name: 'cats_CatsController' })], { tools: [] });
    expect(schemas.cats).toEqual(EXPECTED_SCHEMAS.create_cats);
  });

  it('is not lent to another controller with the same path and methods', async () => {
    const other = changedCats({ name: 'OtherController' });
    const { schemas } = await start([other, CatsController], { tools: [] });
    expect(schemas.cats.properties).toEqual({});
  });

  it.each([
    ['verb', { route: Put() }],
    ['path', { route: Post('new') }],
    ['prefix', { path: 'kittens' }],
    ['key', { body: Body('cat') }],
  ])('is ignored with a warning once the %s of its route has changed', async (_what, change) => {
    const { schemas, logs } = await start([changedCats(change)], { tools: [] });
    expect(JSON.stringify(schemas.cats)).not.toContain('lives');
    expect(logs.warn).toContainEqual(
      expect.stringMatching(
        /CatsController\.create\): its entry in `types` no longer fits .* `nestjs-mcp types` again/,
      ),
    );
  });

  it('is ignored with a warning where another cannot be told from it', async () => {
    const dogs = types.controllers.find(({ name }: any) => name === 'DogsController');
    const twin = { ...dogs, name: 'CatsController', paths: ['cats'] };
    const { schemas, logs } = await start([CatsController], {
      types: { ...types, controllers: [...types.controllers, twin] },
    });
    expect(schemas.create_cats.properties).toEqual({});
    expect(logs.warn).toContainEqual(expect.stringContaining('several controllers in `types`'));
  });
});

it.each([
  [
    { formatVersion: 2, controllers: [], definitions: {} },
    /format version 2, and this package reads 1/,
  ],
  [
    { formatVersion: 1, controllers: [{}], definitions: {} },
    /`types` is not as `nestjs-mcp types` wrote it/,
  ],
  ['./mcp.types', /`types`.*the `mcpTypes` that `nestjs-mcp types` writes/],
])('stops the boot for types: %j', async (given, message) => {
  await expect(start([CatsController], { types: given })).rejects.toThrow(message);
});
