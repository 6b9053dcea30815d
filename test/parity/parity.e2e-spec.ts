import { adapters } from '../support/adapters.js';
import { eras, textOf } from '../support/app.js';
import { BYTES, startParityApp, tokenFor, trace } from './parity-app.js';

const tenant = { 'x-tenant-id': 'acme' };
const admin = {
  ...tenant,
  authorization: `Bearer ${tokenFor('ada', 'admin')}`,
  cookie: 'theme=dark',
  'accept-language': 'fr',
};
const callers = {
  admin,
  viewer: { ...tenant, authorization: `Bearer ${tokenFor('vic', 'viewer')}` },
  forger: { ...tenant, authorization: 'Bearer forged' },
  stranger: { authorization: admin.authorization },
};

type Case = [
  what: string,
  tool: string,
  args: object,
  request: string,
  status: number,
  more?: { body?: object; as?: keyof typeof callers },
];

const note = { title: 'Zoë 😀' };
const cases: Case[] = [
  [
    'every layer, a custom decorator and nestjs-cls',
    'post_notes',
    note,
    'POST /api/notes',
    201,
    { body: note },
  ],
  [
    'a validation error',
    'post_notes',
    { title: 'x' },
    'POST /api/notes',
    400,
    { body: { title: 'x' } },
  ],
  [
    'a token that Passport refuses',
    'post_notes',
    note,
    'POST /api/notes',
    401,
    { body: note, as: 'forger' },
  ],
  [
    'middleware that refuses',
    'post_notes',
    note,
    'POST /api/notes',
    401,
    { body: note, as: 'stranger' },
  ],
  [
    'a query DTO with a transform',
    'get_notes',
    { text: 'é&b=1', open: true },
    'GET /api/notes?text=%C3%A9%26b%3D1&open=true',
    200,
  ],
  ['a parsed path parameter', 'get_notes_by_id', { id: 7 }, 'GET /api/notes/7', 200],
  ['an HttpException', 'get_notes_by_id', { id: 404 }, 'GET /api/notes/404', 404],
  ['a deliberate 5xx', 'get_notes_by_id', { id: 503 }, 'GET /api/notes/503', 503],
  ['a deliberate 5xx from a guard', 'get_misc_maintenance', {}, 'GET /api/misc/maintenance', 503],
  ['a class filter', 'get_notes_by_id', { id: 410 }, 'GET /api/notes/410', 410],
  [
    'a method filter',
    'put_notes_by_id',
    { id: '1', ...note },
    'PUT /api/notes/1',
    409,
    { body: note },
  ],
  ['an error body of its own shape', 'get_misc_filtered', {}, 'GET /api/misc/filtered', 400],
  [
    '@HttpCode and a body by key',
    'patch_notes_by_id',
    { id: 'a/b?c', ...note },
    'PATCH /api/notes/a%2Fb%3Fc',
    202,
    { body: note },
  ],
  ['a role guard that admits', 'delete_notes_by_id', { id: '1' }, 'DELETE /api/notes/1', 204],
  [
    'a role guard that refuses',
    'delete_notes_by_id',
    { id: '1' },
    'DELETE /api/notes/1',
    403,
    { as: 'viewer' },
  ],
  ['an owner', 'get_notes_of_by_id', { id: 'vic' }, 'GET /api/notes/of/vic', 200, { as: 'viewer' }],
  [
    "another user's id",
    'get_notes_of_by_id',
    { id: 'ada' },
    'GET /api/notes/of/ada',
    403,
    { as: 'viewer' },
  ],
  ['ClassSerializerInterceptor', 'get_notes_author', {}, 'GET /api/notes/author', 200],
  ['a request-scoped provider', 'get_scoped', {}, 'GET /api/scoped', 200],
  ['an inherited route', 'get_cats_name', {}, 'GET /api/cats/name', 200],
  ['the same route in a sibling', 'get_dogs_name', {}, 'GET /api/dogs/name', 200],
  ['RouterModule', 'get_admin_reports', {}, 'GET /api/admin/reports', 200],
  ['a route outside the global prefix', 'get_health', {}, 'GET /health', 200],
  ["the caller's address and headers", 'get_misc_caller', {}, 'GET /api/misc/caller', 200],
  ['a wildcard', 'read_file', { path: 'a b/c.txt' }, 'GET /api/misc/files/a%20b/c.txt', 200],
  ['an optional segment, given', 'read_page', { page: '2' }, 'GET /api/misc/pages/2', 200],
  ['an optional segment, left out', 'read_page', {}, 'GET /api/misc/pages', 200],
  ['@Redirect', 'get_misc_moved', {}, 'GET /api/misc/moved', 301],
  ['@Res()', 'get_misc_manual', {}, 'GET /api/misc/manual', 201],
  ['@Res({ passthrough })', 'get_misc_passthrough', {}, 'GET /api/misc/passthrough', 418],
  ['StreamableFile', 'get_misc_download', {}, 'GET /api/misc/download', 200],
  ['text', 'get_misc_csv', {}, 'GET /api/misc/csv', 200],
];

async function bodyOverHttp(response: Response) {
  const type = response.headers.get('content-type') ?? '';
  if (response.status === 301) return response.headers.get('location');
  if (response.status === 204) return 'Done: 204 No Content.';
  if (type.includes('json')) return response.json();
  return type.startsWith('text/')
    ? response.text()
    : Buffer.from(await response.arrayBuffer()).toString('base64');
}

function bodyOverMcp(result: any) {
  if (!result.isError)
    return result.structuredContent?.result ?? result.content[0].resource?.blob ?? textOf(result);
  const { error, redirect } = JSON.parse(textOf(result));
  return redirect?.url ?? error.details;
}

describe.each(adapters)('HTTP and MCP agree on $name', (adapter) => {
  let server: Awaited<ReturnType<typeof startParityApp>>;
  // A successful result has no status, so it is read off the app's own response.
  let lastStatus: number;

  beforeAll(async () => {
    server = await startParityApp(adapter);
    server.app.getHttpServer().prependListener('request', (request, response) => {
      if (request.url !== '/mcp') response.on('finish', () => (lastStatus = response.statusCode));
    });
  });

  describe.each([
    ...eras.map((era) => [era, 'its own name'] as const),
    ['modern', 'call_read_tool and call_write_tool'] as const,
  ])('for a %s client, through %s', (era, way) => {
    it.each(cases)('%s', async (...[, name, args, request, status, more]: Case) => {
      const headers = callers[more?.as ?? 'admin'];
      const [method, path] = request.split(' ');
      const client = await server.connect({ era, headers });

      trace.length = 0;
      const response = await fetch(server.origin + path, {
        method,
        redirect: 'manual',
        headers: { ...headers, ...(more?.body && { 'content-type': 'application/json' }) },
        ...(more?.body && { body: JSON.stringify(more.body) }),
      });
      const overHttp = {
        status: response.status,
        body: await bodyOverHttp(response),
        trace: trace.splice(0),
      };

      lastStatus = 0;
      const own = { name, arguments: { ...args } };
      const builtIn = method === 'GET' ? 'call_read_tool' : 'call_write_tool';
      const result = await client.callTool(
        way === 'its own name' ? own : { name: builtIn, arguments: own },
      );
      const overMcp = { status: lastStatus, body: bodyOverMcp(result), trace: trace.splice(0) };

      expect(overHttp.status).toBe(status);
      expect(overHttp.trace).toContain(`app.use ${request}`);
      expect(overMcp).toEqual(overHttp);
      expect(Boolean(result.isError)).toBe(status >= 300);
      if (result.isError)
        expect(Object.values(JSON.parse(textOf(result)))).toMatchObject([{ status }]);
    });
  });

  it('runs each layer once, in the order that Nest documents', async () => {
    const client = await server.connect({ headers: admin });
    trace.length = 0;
    const result = await client.callTool({ name: 'post_notes', arguments: note });

    expect(bodyOverMcp(result)).toEqual({ ...note, isDto: true, author: 'ada', tenant: 'acme' });
    const layers = trace
      .filter((line) => !/^fastify|pipe custom/.test(line))
      .map((line) => line.replace(/ (POST|http|body).*/, ''));
    expect(layers).toEqual([
      'app.use',
      'wildcard middleware',
      'controller middleware',
      'global guard',
      'class guard',
      'passport',
      'method guard',
      'global interceptor in',
      'class interceptor in',
      'method interceptor in',
      'global pipe',
      'class pipe',
      'method pipe',
      'handler',
      'method interceptor out',
      'class interceptor out',
      'global interceptor out',
    ]);
  });

  it('hides an excluded field, and delivers a file whole', async () => {
    const client = await server.connect({ headers: admin });
    expect(bodyOverMcp(await client.callTool({ name: 'get_notes_author' }))).toEqual({ id: 1 });
    expect(bodyOverMcp(await client.callTool({ name: 'get_misc_download' }))).toBe(
      BYTES.toString('base64'),
    );
  });
});
