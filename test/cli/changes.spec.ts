import { compareSnapshots } from '../../src/cli/snapshot/compare-snapshots.js';

const snapshot = (tool: object, server = {}, source = 'module'): any => ({
  formatVersion: 1,
  source,
  servers: {
    default: {
      path: '/mcp',
      authorizer: 'Tokens',
      tools: { t: { guards: [], ...tool } },
      resources: {},
      prompts: {},
      ...server,
    },
  },
});
const effects = (before: any, after: any, only?: string) =>
  compareSnapshots(before, after, only).map(({ effect }) => effect);
const object = (properties: object, more = {}) => ({ type: 'object', properties, ...more });
const field = (side: string, a: unknown) => snapshot({ [side]: object({ a }) });
const variant = (kind: string, more = {}) => object({ kind: { enum: [kind] }, ...more });

describe.each<[string, object, object]>([
  ['number to integer', { type: 'number' }, { type: 'integer' }],
  ['any to string', {}, { type: 'string' }],
  ['null taken away', { type: ['string', 'null'] }, { type: 'string' }],
  ['a value taken away', { enum: ['a', 'b'] }, { enum: ['a'] }],
  ['a new enum', {}, { enum: ['a'] }],
  ['a higher minimum', { minimum: -1 }, { minimum: 0 }],
  ['a lower maxItems', { maxItems: 5 }, { maxItems: 2 }],
  ['a new pattern', {}, { pattern: '^a' }],
  ['a new format', {}, { format: 'uuid' }],
  ['a coarser step', { multipleOf: 2 }, { multipleOf: 4 }],
  ['narrower items', { items: { type: 'number' } }, { items: { type: 'integer' } }],
  ['a closed object', { additionalProperties: true }, { additionalProperties: false }],
  ['a typed map', { additionalProperties: true }, { additionalProperties: { type: 'string' } }],
  ['a nested required field', object({ b: {} }), object({ b: {} }, { required: ['b'] })],
  ['a variant taken away', { anyOf: [variant('x'), variant('y')] }, { anyOf: [variant('x')] }],
  [
    'a narrower variant',
    { anyOf: [variant('x'), variant('y', { n: {} })] },
    { anyOf: [variant('y', { n: { minimum: 1 } }), variant('x')] },
  ],
])('%s', (_title, wide, narrow) => {
  it('breaks agents in an argument, and its reverse does not', () => {
    const [a, b] = [field('inputSchema', wide), field('inputSchema', narrow)];
    expect([effects(a, b), effects(b, a)]).toEqual([['breaks'], ['other']]);
  });

  it('does not break agents in a result, and its reverse does', () => {
    const [a, b] = [field('outputSchema', wide), field('outputSchema', narrow)];
    expect([effects(a, b), effects(b, a)]).toEqual([['other'], ['breaks']]);
  });
});

it.each<[string, object, object, string[]]>([
  [
    'a removed argument',
    { inputSchema: object({ a: {} }) },
    { inputSchema: object({}) },
    ['breaks'],
  ],
  [
    'a new required argument named like a member of Object',
    { inputSchema: object({}) },
    { inputSchema: object({ constructor: {} }, { required: ['constructor'] }) },
    ['breaks'],
  ],
  [
    'a keyword that cannot be judged',
    { inputSchema: { $ref: '#/a' } },
    { inputSchema: { $ref: '#/b' } },
    ['breaks'],
  ],
  [
    'a reworded schema',
    { inputSchema: { title: 'a' } },
    { inputSchema: { title: 'b' } },
    ['other'],
  ],
  [
    'a reordered `required`',
    { inputSchema: { required: ['a', 'b'] } },
    { inputSchema: { required: ['b', 'a'] } },
    [],
  ],
  ['a removed output schema', { outputSchema: object({}) }, {}, ['breaks']],
  ['a new output schema', {}, { outputSchema: object({}) }, ['other']],
  [
    'one of two guards of one name',
    { guards: ['Mixin', 'Mixin'] },
    { guards: ['Mixin'] },
    ['widens'],
  ],
  ['guards in another order', { guards: ['A', 'B'] }, { guards: ['B', 'A'] }, ['other']],
  ['a new @Public()', { metadata: [] }, { metadata: ['isPublic=true'] }, ['widens']],
  ['a new scope', { scopes: [] }, { scopes: ['write'] }, ['breaks']],
  ['a field that goes from omit to fixed', { omit: ['a'] }, { fixed: ['a'] }, ['other', 'other']],
  ['another URI', { uri: 'a://1' }, { uri: 'a://2' }, ['breaks']],
  ['another route', { route: 'GET /a' }, { route: 'GET /b' }, ['other']],
])('classifies %s', (_title, before, after, expected) => {
  expect(effects(snapshot(before), snapshot(after))).toEqual(expected);
});

it.each<[string, object, string[]]>([
  ['loses its authorizer', { authorizer: null }, ['widens']],
  ['moves', { path: '/agents' }, ['breaks']],
  ['loses a tool', { tools: {} }, ['breaks']],
])('classifies a server that %s', (_title, server, expected) => {
  expect(effects(snapshot({}), snapshot({}, server))).toEqual(expected);
});

it('reports a new server with its entries, unless another server is asked for', () => {
  const after = snapshot({});
  after.servers.admin = after.servers.default;
  expect(effects(snapshot({}), after)).toEqual(['widens', 'widens']);
  expect(effects(snapshot({}), after, 'default')).toEqual([]);
});

it('says when the app was loaded in another way than for the snapshot', () => {
  expect(compareSnapshots(snapshot({}), snapshot({}, {}, 'app'))).toMatchObject([
    { subject: 'snapshot', message: expect.stringContaining('from "module" to "app"') },
  ]);
});

describe('options that change exposure', () => {
  const withOptions = (options: object, server = {}) =>
    snapshot({ options }, { options: {}, visibilityGuards: ['Roles'], ...server });

  it.each<[object, object, string]>([
    [{ reveal: ['apiKey'] }, {}, 'widens'],
    [{ task: true }, {}, 'widens'],
    [{ hide: ['email'] }, {}, 'breaks'],
    [{}, { options: { search: true } }, 'widens'],
    [{}, { visibilityGuards: [] }, 'widens'],
  ])('compares %j %j', (options, server, effect) => {
    expect(effects(withOptions({}), withOptions(options, server))).toEqual([effect]);
  });

  it('compares a file of format 1 on what it holds', () => {
    const now = withOptions({ task: true }, { options: { search: true } });
    expect(effects(snapshot({}), now)).toEqual([]);
    expect(effects(snapshot({ guards: ['Auth'] }), now)).toEqual(['widens']);
  });
});
