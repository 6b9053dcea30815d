import { IncomingMessage } from 'node:http';
import fastifyRateLimit from '@fastify/rate-limit';
import { Body, Controller, Get, Post, Req } from '@nestjs/common';
import { rateLimit } from 'express-rate-limit';
import { McpCtx, McpTool, type McpContext } from 'nestjs-mcp-controllers';
import { askForUpload, put } from '../bodies/support.js';
import { startLogin } from '../login/support.js';
import { adapters, express, fastify } from '../support/adapters.js';
import { eras, errorOf, resultOf, startApp } from '../support/app.js';
import { call, rpc, send } from '../support/raw.js';

@Controller()
class ItemsController {
  @Get('acme/items')
  @McpTool({ name: 'items' })
  items(@Req() request) {
    return { tenant: (request.raw ?? request).tenant };
  }
  @Get('acme/report')
  @McpTool({ name: 'report' })
  async report(@McpCtx() context: McpContext) {
    await context.progress(1);
    return 5;
  }
}

const consumes = 'application/octet-stream';

@Controller()
class FilesController {
  @Post('files')
  @McpTool({ name: 'save', consumes })
  save(@Body() bytes: Buffer) {
    return bytes.length;
  }
}

const controllers = [ItemsController];
const page = 'https://agent.example';

describe.each(adapters)('`appMiddleware: false` on $name', (adapter) => {
  let server: Awaited<ReturnType<typeof startApp>>;
  let authorized: any;
  const seen: string[] = [];
  beforeAll(async () => {
    const tenants = (request, response, next) => {
      seen.push(request.url);
      request.tenant = /^\/(acme)\//.exec(request.url)?.[1];
      return request.tenant ? next() : response.writeHead(404).end('No such tenant');
    };
    const authorize = ({ request }) => {
      authorized = request;
      return request.headers.authorization === 'ada' && { subject: 'ada' };
    };
    server = await startApp({
      adapter,
      controllers,
      setup: (app) => app.use(tenants),
      mcp: {
        appMiddleware: false,
        authorizer: { authorize },
        allowedOrigins: [page, 'chrome-extension://abc'],
        oauth: { authorizationServers: ['https://login.example'] },
      },
    });
  });
  const headers = { authorization: 'ada' };

  it.each(eras)("shows the middleware only the route's request, for a %s client", async (era) => {
    seen.length = 0;
    const client = await server.connect({ era, headers });
    expect(resultOf(await client.callTool({ name: 'items' }))).toEqual({ tenant: 'acme' });
    const onprogress = jest.fn();
    expect(resultOf(await client.callTool({ name: 'report' }, { onprogress }))).toBe(5);
    expect(onprogress).toHaveBeenCalledTimes(1);
    expect(seen).toEqual(['/acme/items', '/acme/report']);
  });

  it("gives the authorizer Node's request with `ip`, and a refused caller the right URL", async () => {
    const refusal = await send(server.url, { body: rpc('ping'), headers: { host: 'api.example' } });
    expect([authorized instanceof IncomingMessage, authorized.ip]).toEqual([true, '127.0.0.1']);
    expect(refusal.headers['www-authenticate']).toContain('http://api.example/.well-known/');
  });

  it('answers a preflight and a call of an allowed page with CORS headers', async () => {
    const preflight = await send(server.url, {
      method: 'OPTIONS',
      headers: { origin: page, 'access-control-request-headers': 'authorization,mcp-name' },
    });
    expect([preflight.status, preflight.headers]).toMatchObject([
      204,
      {
        'access-control-allow-origin': page,
        'access-control-allow-headers': 'authorization,mcp-name',
      },
    ]);
    const refusal = await send(server.url, { body: rpc('ping'), headers: { origin: page } });
    expect(refusal.headers).toMatchObject({
      vary: 'Origin',
      'access-control-allow-origin': page,
      'access-control-expose-headers': expect.stringContaining('WWW-Authenticate'),
    });
  });

  it.each([
    ['chrome-extension://abc', true],
    ['chrome-extension://other', false],
    ['https://evil.example', false],
    ['null', false],
  ])('lets the origin %s past a preflight: %s', async (origin, isAllowed) => {
    const preflight = await send(server.url, { method: 'OPTIONS', headers: { origin } });
    expect('access-control-allow-origin' in preflight.headers).toBe(isAllowed);
  });

  it('still checks the Origin, the body and the method', async () => {
    const statuses = [
      { body: rpc('ping'), headers: { ...headers, origin: 'https://evil.example' } },
      { body: '{', headers },
      { method: 'PUT', headers },
    ].map(async (request) => (await send(server.url, request)).status);
    expect(await Promise.all(statuses)).toEqual([403, 400, 405]);
  });
});

describe.each([
  ['express-rate-limit', express, (app) => app.use(rateLimit({ limit: 4, windowMs: 600_000 }))],
  [
    '@fastify/rate-limit',
    fastify,
    (app) => app.register(fastifyRateLimit, { max: 4, timeWindow: 600_000 }),
  ],
])('%s', (_, adapter, setup) => {
  it.each([
    [false, 4],
    [true, 2],
  ])('with `appMiddleware: %s` admits %i calls', async (appMiddleware, calls) => {
    const { url, origin } = await startApp({ adapter, controllers, setup, mcp: { appMiddleware } });
    for (let count = 0; count < calls; count++)
      expect(resultOf((await send(url, { body: call('items') })).json.result)).toEqual({});
    const next = await send(url, { body: call('items') });
    const { status, headers } = await send(`${origin}/acme/items`, { method: 'GET' });
    expect(headers['x-ratelimit-remaining']).toBe('0');
    expect(appMiddleware ? next.status : errorOf(next.json.result).status).toBe(status);
  });
});

it("under Fastify's inject(), the app's hooks see the MCP request too", async () => {
  const seen: string[] = [];
  const setup = (app) =>
    app
      .getHttpAdapter()
      .getInstance()
      .addHook('onRequest', async ({ url }) => void seen.push(url));
  const mcp = { appMiddleware: false };
  const { app } = await startApp({ adapter: fastify, controllers, setup, mcp });
  const answer = await (app as any).inject({ method: 'POST', url: '/mcp', payload: call('items') });
  expect(resultOf(answer.json().result)).toEqual({});
  expect(seen).toEqual(['/mcp', '/acme/items']);
});

describe.each(adapters)('`appMiddleware: false` with other endpoints, on $name', (adapter) => {
  const seen: string[] = [];
  let site: Awaited<ReturnType<typeof startLogin>>;
  beforeAll(async () => {
    const setup = (app) => {
      app.use((request, _, next) => (seen.push(request.url), next()));
      app.useBodyParser(...(adapter.name === 'fastify' ? [consumes, {}] : ['raw']));
    };
    const mcp = { appMiddleware: false };
    site = await startLogin({ adapter, controllers: [FilesController], setup, mcp });
  });

  it('signs a user in, who uploads a file, and shows the middleware only the route', async () => {
    const tokens = await site.signIn();
    expect(await site.whoIs(tokens)).toBe('ada');
    seen.length = 0;
    const headers = { authorization: `Bearer ${tokens.access_token}` };
    const client = await site.connect({ headers });
    const { url, upload } = await askForUpload(client, 'save', { body: { name: 'a.bin' } });
    expect((await put(url, 'abc')).status).toBe(200);
    const body = { name: 'a.bin', upload };
    expect(resultOf(await client.callTool({ name: 'save', arguments: { body } }))).toBe(3);
    expect(seen).toEqual(['/files']);
  });
});
