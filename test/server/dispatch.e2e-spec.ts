import { AsyncLocalStorage } from 'node:async_hooks';
import {
  All,
  Body,
  Controller,
  Get,
  Headers,
  HostParam,
  Ip,
  Module,
  Param,
  Post,
  Req,
  Version,
  VERSION_NEUTRAL,
  VersioningType,
} from '@nestjs/common';
import { APP_GUARD } from '@nestjs/core';
import { ThrottlerGuard, ThrottlerModule } from '@nestjs/throttler';
import { getMcpCall, McpTool } from 'nestjs-mcp-controllers';
import { adapters, express, isExpress4 } from '../support/adapters.js';
import { errorOf, resultOf, startApp } from '../support/app.js';
import { call, send } from '../support/raw.js';

describe.each(adapters)('dispatch on $name', (adapter) => {
  const isFastify = adapter.name === 'fastify';

  describe('a path argument', () => {
    const ran: string[] = [];
    const note = (name: string, value?: unknown) => (ran.push(name), { value });

    @Controller()
    class UsersController {
      @Get('users') list() {
        return note('list');
      }
      @Get('users/me') me() {
        return note('me');
      }
      @Get('users/:id') @McpTool({ name: 'user' }) one(@Param('id') id: string) {
        return note('one', id);
      }
      @Get('admin') admin() {
        return note('admin');
      }
      @Get('files/secret/key') key() {
        return note('key');
      }
      @Get(isFastify || isExpress4(adapter) ? 'files/*' : 'files/*path')
      @McpTool({ name: 'file' })
      file(@Param() params) {
        return note('file', [params['*'] ?? params[0] ?? params.path].flat().join('/'));
      }
      @Get('range/:from-:to') @McpTool({ name: 'range' }) range(@Param() params) {
        return note('range', [params.from, params.to]);
      }
      @Post(':page') @McpTool({ name: 'page' }) page(@Param('page') page: string) {
        return note('page', page);
      }
    }
    @Module({ controllers: [UsersController] })
    class AppModule {
      configure(consumer) {
        consumer
          .apply((_request, _response, next) => (ran.push('middleware of me'), next()))
          .forRoutes('users/me');
      }
    }

    let client;
    beforeAll(async () => {
      const setup = (app) =>
        app.use((request, response, next) => {
          if (request.url === '/users/cached') return response.end('from the cache');
          next();
        });
      client = await (await startApp({ adapter, imports: [AppModule], setup })).connect();
    });
    beforeEach(() => void ran.splice(0));

    it.each([
      '../admin',
      'a?x=1',
      'a%2Fb',
      'a#b',
      '%2e%2e',
      'a b',
      '\r\nX-Admin: 1',
      'é😀',
      'a;b',
      '..\\admin',
      '...',
    ])('arrives as data: %j', async (id) => {
      expect(resultOf(await client.callTool({ name: 'user', arguments: { id } }))).toEqual({
        value: id,
      });
      expect(ran).toEqual(['one']);
    });

    it.each(
      [
        ['user', { id: '' }],
        ['user', { id: '.' }],
        ['user', { id: '..' }],
        ['user', { id: 'me' }],
        ['user', { id: '\ud800' }],
        ['user', { id: 'x'.repeat(20_000) }],
        ['file', { path: '../admin' }],
        ['file', { path: 'a//b' }],
        ['file', { path: 'a/./b' }],
        ['file', { path: '/a' }],
        ['file', { path: 'secret/key' }],
        ['page', { page: 'mcp' }],
      ].map(([name, args]) => [name, JSON.stringify(args).slice(0, 40), args]),
    )('is refused before anything runs: %s %s', async (name, _, args) => {
      expect(errorOf(await client.callTool({ name, arguments: args }))).toMatchObject({
        status: 400,
        code: 'invalid_arguments',
      });
      expect(ran).toEqual([]);
    });

    it("follows the router's case sensitivity", async () => {
      const result = await client.callTool({ name: 'user', arguments: { id: 'ME' } });
      expect(ran.filter((name) => !name.startsWith('middleware'))).toEqual(
        adapter === express ? [] : ['one'],
      );
      expect(Boolean(result.isError)).toBe(adapter === express);
    });

    it('never spills into its neighbour', async () => {
      expect(
        resultOf(await client.callTool({ name: 'range', arguments: { from: 'a', to: 'b' } })),
      ).toEqual({ value: ['a', 'b'] });
      const results = [];
      for (const args of [
        { from: 'a-b', to: 'c' },
        { from: 'a', to: 'b-c' },
      ]) {
        const result = await client.callTool({ name: 'range', arguments: args });
        if (!result.isError) expect(resultOf(result).value).toEqual([args.from, args.to]);
        results.push(Boolean(result.isError));
      }
      expect(results).toContain(true);
    });

    it('gives no 2xx that did not come from the handler', async () => {
      const result = await client.callTool({ name: 'user', arguments: { id: 'cached' } });
      expect(errorOf(result).code).toBe('handler_not_reached');
      expect(JSON.stringify(result)).not.toContain('from the cache');
    });
  });

  // Fastify has routed before middleware runs.
  if (!isFastify) {
    it('is pinned to its handler, ahead of APP_GUARD, when middleware reroutes it', async () => {
      const ran: string[] = [];
      class Base {
        @Get() read() {
          ran.push('handler');
        }
      }
      @Controller('a')
      class A extends Base {}
      @Controller('b')
      class B extends Base {}
      McpTool()(Base.prototype, 'read', {});
      const server = await startApp({
        adapter,
        controllers: [A, B],
        providers: [{ provide: APP_GUARD, useValue: { canActivate: () => ran.push('guard') } }],
        setup: (app) =>
          app.use((request, _, next) => ((request.url = request.url.replace('/a', '/b')), next())),
      });
      expect(errorOf(await (await server.connect()).callTool({ name: 'get_a' })).message).toContain(
        'Nothing was run',
      );
      expect(ran).toEqual([]);
    });
  }

  describe.each([
    ['URI', { type: VersioningType.URI }, (version) => [`/api/v${version}/cats`, {}]],
    [
      'header',
      { type: VersioningType.HEADER, header: 'X-Version' },
      (version) => ['/api/cats', { 'x-version': version }],
    ],
    [
      'media type',
      { type: VersioningType.MEDIA_TYPE, key: 'v=' },
      (version) => ['/api/cats', { accept: `application/json;v=${version}` }],
    ],
  ] as const)('%s versioning', (_, versioning, requestFor: any) => {
    @Controller('cats')
    class CatsController {
      @Get() @McpTool({ name: 'default' }) first() {
        return { version: 1 };
      }
      @Get() @Version(['2', '3']) @McpTool({ name: 'listed' }) second() {
        return { version: 2 };
      }
      @Get('any') @Version(VERSION_NEUTRAL) @McpTool() any() {
        return { version: 0 };
      }
      @McpTool() standalone() {
        return 'alone';
      }
    }

    it("reaches each tool's own version, whichever the caller names", async () => {
      const server = await startApp({
        adapter,
        controllers: [CatsController],
        setup: (app) =>
          app.setGlobalPrefix('api').enableVersioning({ ...versioning, defaultVersion: '1' }),
      });
      const client = await server.connect({ headers: { 'x-version': '2' } });
      for (const [name, version] of [
        ['default', '1'],
        ['listed', '2'],
      ] as const) {
        const [path, headers] = requestFor(version);
        const overHttp = await send(server.origin + path, { method: 'GET', headers });
        expect(overHttp.json).toEqual({ version: Number(version) });
        expect(resultOf(await client.callTool({ name }))).toEqual(overHttp.json);
      }
      expect(resultOf(await client.callTool({ name: 'get_cats_any' }))).toEqual({ version: 0 });
      expect(resultOf(await client.callTool({ name: 'standalone' }))).toBe('alone');
    });
  });

  it('reaches a custom version through a fixed header', async () => {
    @Controller('cats')
    class CatsController {
      @Get() @Version('1') first() {
        return { version: 1 };
      }
      @Get()
      @Version('2')
      @McpTool({ headers: ['X-Release'], fixed: { 'X-Release': '2' } })
      second() {
        return { version: 2 };
      }
    }
    const extractor = (request) => request.headers['x-release'] ?? '';
    const server = await startApp({
      adapter,
      controllers: [CatsController],
      setup: (app) => app.enableVersioning({ type: VersioningType.CUSTOM, extractor }),
    });
    expect(resultOf(await (await server.connect()).callTool({ name: 'get_cats' }))).toEqual({
      version: 2,
    });
  });

  it("counts a call once, under the caller's IP, in the same budget as REST", async () => {
    @Controller()
    class PingController {
      @Get('ping') @McpTool() ping(@Ip() ip: string) {
        return { ip };
      }
    }
    const trusting = {
      create: () =>
        new (adapter.create().constructor as any)(
          adapter === express ? undefined : { trustProxy: 'loopback' },
        ),
    };
    const server = await startApp({
      adapter: trusting,
      controllers: [PingController],
      imports: [ThrottlerModule.forRoot([{ limit: 3, ttl: 60_000 }])],
      providers: [{ provide: APP_GUARD, useClass: ThrottlerGuard }],
      setup: (app) => adapter === express && app.set('trust proxy', 'loopback'),
    });
    const headers = { 'x-forwarded-for': '203.0.113.7' };
    const client = await server.connect({ headers });
    const rest = async () =>
      (await send(`${server.origin}/ping`, { method: 'GET', headers })).status;

    await client.listTools();
    expect(resultOf(await client.callTool({ name: 'get_ping' }))).toEqual({ ip: '203.0.113.7' });
    expect(await rest()).toBe(200);
    expect((await client.callTool({ name: 'get_ping' })).isError).toBeFalsy();
    expect(errorOf(await client.callTool({ name: 'get_ping' })).status).toBe(429);
    expect(await rest()).toBe(429);
    expect(resultOf(await (await server.connect()).callTool({ name: 'get_ping' }))).toEqual({
      ip: '127.0.0.1',
    });
  });

  describe("the route's request", () => {
    const storage = new AsyncLocalStorage<string>();
    const seen: unknown[] = [];

    @Controller()
    class EchoController {
      @Post('echo')
      @McpTool({ name: 'echo', reveal: true })
      echo(@Headers() headers, @Body('authorization') authorization: string, @Req() request) {
        const { headersDistinct, rawHeaders } = request.raw ?? request;
        return {
          headers,
          authorization,
          distinct: headersDistinct['x-tenant-id'],
          raw: rawHeaders.includes('acme'),
        };
      }
      @Get('store')
      @McpTool({ name: 'store' })
      store() {
        return { store: storage.getStore() ?? null };
      }
    }
    @Controller({ host: ':tenant.example.com' })
    class HostController {
      @Get('tenant')
      @McpTool({ name: 'tenant' })
      tenant(@HostParam('tenant') tenant: string) {
        return { tenant };
      }
    }
    @Controller()
    class FallbackController {
      @All('*') fallback() {
        return 'index.html';
      }
    }

    let url: string;
    beforeAll(async () => {
      const setup = (app) =>
        app.use((request, _, next) => {
          const mcpCall = getMcpCall(request);
          seen.push([request.url, mcpCall?.name, mcpCall?.signal.aborted]);
          request.headers['x-hops'] = `${request.headers['x-hops'] ?? ''}+`;
          if (!mcpCall) return storage.run('of the MCP request', next);
          if (request.headers['x-store']) storage.enterWith(request.headers['x-store']);
          next();
        });
      ({ url } = await startApp({
        adapter,
        controllers: [EchoController, HostController, FallbackController],
        mcp: { dropHeaders: ['X-Internal'] },
        setup,
      }));
    });
    const result = async (name: string, headers = {}, args = {}) =>
      resultOf((await send(url, { body: call(name, args), headers })).json.result);

    it("has the caller's headers, and none of the MCP request's own", async () => {
      const kept = {
        authorization: 'Bearer real',
        'x-tenant-id': 'acme',
        cookie: 'a=1',
        'accept-language': 'fr',
        'x-forwarded-for': '203.0.113.7',
      };
      const dropped = {
        'accept-encoding': 'gzip',
        'if-none-match': '"1"',
        range: 'bytes=0-1',
        'mcp-protocol-version': '2025-11-25',
        'x-internal': '1',
        'x-hop': '1',
        te: 'trailers',
        'proxy-authorization': 'Basic x',
      };
      const echoed = await result(
        'echo',
        { ...kept, ...dropped, connection: 'x-hop, x-forwarded-for' },
        { authorization: 'Bearer forged' },
      );

      expect(echoed).toEqual({
        headers: {
          ...kept,
          host: new URL(url).host,
          accept: expect.stringContaining('application/json'),
          'content-type': 'application/json',
          'content-length': '33',
          'x-hops': '+',
        },
        authorization: 'Bearer forged',
        distinct: ['acme'],
        raw: true,
      });
    });

    it('is told from the MCP request by getMcpCall()', async () => {
      seen.length = 0;
      await result('store');
      expect(seen).toEqual([
        ['/mcp', undefined, undefined],
        ['/store', 'store', false],
      ]);
    });

    it('shares no async context with the MCP request or an earlier call', async () => {
      expect(await result('store', { 'x-store': 'of ada' })).toEqual({ store: 'of ada' });
      expect(await result('store')).toEqual({ store: null });
    });

    it("has the caller's Host", async () => {
      expect(await result('tenant', { host: 'acme.example.com' })).toEqual({ tenant: 'acme' });
    });
  });
});
