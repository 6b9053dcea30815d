import {
  Controller,
  ForbiddenException,
  Get,
  Inject,
  Injectable,
  Module,
  Req,
  Scope,
  ServiceUnavailableException,
  UnauthorizedException,
  UseGuards,
} from '@nestjs/common';
import { REQUEST } from '@nestjs/core';
import { getMcpCall, McpAuthorizer, McpResource, McpTool } from 'nestjs-mcp-controllers';
import { adapters } from '../support/adapters.js';
import { eras, errorOf, resultOf, startApp } from '../support/app.js';
import { call, modern, rpc, send } from '../support/raw.js';

let guardRuns = 0;

@Controller()
class ToolsController {
  @Get('whoami')
  @McpTool({ name: 'whoami' })
  whoami(@Req() request) {
    return getMcpCall(request)?.authorization;
  }

  @Get('secret')
  @McpTool({ name: 'secret' })
  @McpResource({ name: 'secret', uri: 'app://secret' })
  secret() {
    return { secret: true };
  }

  @Get('guarded')
  @McpTool({ name: 'guarded' })
  @UseGuards({ canActivate: () => ++guardRuns < 0 })
  guarded() {}
}
const controllers = [ToolsController];

describe.each(adapters)('authorization on $name', (adapter) => {
  let decide: (context) => any;
  let contexts: any[];
  let server: Awaited<ReturnType<typeof startApp>>;

  beforeAll(async () => {
    const authorize = (context) => (contexts.push(context), decide(context));
    server = await startApp({
      adapter,
      controllers,
      mcp: { name: 'app', authorizer: { authorize } },
      setup(app) {
        app.enableCors();
        app.use((request, _, next) => ((request.seenByMiddleware = true), next()));
      },
    });
  });
  beforeEach(() => {
    contexts = [];
    server.logs.error.length = 0;
    decide = () => ({ subject: 'ada' });
  });

  it('gives the authorizer the request after middleware, the catalog and the named tool', async () => {
    await send(server.url, { body: call('made-up'), headers: { authorization: 'Bearer 1' } });
    const [{ request, tools, resources, prompts, ...rest }] = contexts;

    expect(contexts).toHaveLength(1);
    expect((request.raw ?? request).seenByMiddleware).toBe(true);
    expect(request.headers.authorization).toBe('Bearer 1');
    expect(getMcpCall(request)).toBeUndefined();
    expect([tools.length, resources.length, prompts.length]).toEqual([3, 1, 0]);
    expect(rest).toMatchObject({
      transport: 'http',
      tool: 'made-up',
      server: { name: 'app', version: '1.0.0', path: '/mcp' },
    });
  });

  it.each(eras)('decides anew for each request of a %s client', async (era) => {
    const client = await server.connect({ era });
    decide = () => ({ subject: 'ada', scopes: ['read'], claims: { tenant: 'acme' } });
    expect(resultOf(await client.callTool({ name: 'whoami' }))).toEqual({
      subject: 'ada',
      scopes: ['read'],
      claims: { tenant: 'acme' },
    });
    decide = () => ({ subject: 'bob' });
    expect(resultOf(await client.callTool({ name: 'whoami' }))).toEqual({
      subject: 'bob',
      scopes: [],
      claims: {},
    });
    decide = () => false;
    await expect(client.callTool({ name: 'whoami' })).rejects.toMatchObject({ status: 401 });
  });

  it.each([
    ['legacy', (message) => ({ body: message })],
    ['modern', modern],
  ])('answers a hidden tool exactly as an unknown one (%s)', async (_, dress) => {
    decide = () => ({ subject: 'ada', tools: ['whoami'] });
    expect(
      (await send(server.url, dress(rpc('tools/list')))).json.result.tools.map(({ name }) => name),
    ).toEqual(['whoami']);
    const hidden = await send(server.url, dress(call('secret')));
    const unknown = await send(server.url, dress(call('terces')));
    expect(hidden.json.error.code).toBe(-32602);
    expect([hidden.status, hidden.text]).toEqual([
      unknown.status,
      unknown.text.replace('terces', 'secret'),
    ]);
  });

  it('hides a method that is a tool and a resource when either is hidden', async () => {
    const client = await server.connect();
    decide = () => ({ subject: 'ada', tools: [] });
    expect((await client.listTools()).tools).toEqual([]);
    await expect(client.readResource({ uri: 'app://secret' })).rejects.toThrow('not found');
    decide = () => ({ subject: 'ada', resources: [] });
    await expect(client.callTool({ name: 'secret' })).rejects.toThrow('not found');
  });

  it('lists without running guards, and runs them on every call', async () => {
    const client = await server.connect();
    guardRuns = 0;
    expect((await client.listTools()).tools).toHaveLength(3);
    expect(guardRuns).toBe(0);
    expect(errorOf(await client.callTool({ name: 'guarded' })).status).toBe(403);
    expect(guardRuns).toBe(1);
  });

  it.each([
    ['a call', { body: call('whoami') }],
    ['malformed JSON', { body: '{"jsonrpc":' }],
    ['an empty body', { body: '' }],
    ['a form', { body: 'a=1', headers: { 'content-type': 'application/x-www-form-urlencoded' } }],
    ['a malformed content type', { body: '{}', headers: { 'content-type': 'json' } }],
    ['a body past the limit', { body: ' '.repeat(5 * 2 ** 20) }],
    ['a notification', { body: { jsonrpc: '2.0', method: 'notifications/initialized' } }],
    ['a GET', { method: 'GET' }],
    ['a DELETE', { method: 'DELETE' }],
  ])('denies %s with 401 and a challenge', async (_, request) => {
    decide = () => false;
    const { status, headers } = await send(server.url, request);
    expect([status, headers['www-authenticate'], headers['access-control-allow-origin']]).toEqual([
      401,
      'Bearer realm="mcp"',
      '*',
    ]);
  });

  it('leaves a preflight to the app', async () => {
    const headers = { origin: 'https://example.com', 'access-control-request-method': 'POST' };
    expect((await send(server.url, { method: 'OPTIONS', headers })).status).toBe(204);
    expect(contexts).toEqual([]);
  });

  it.each([
    [new UnauthorizedException('token abc'), 401],
    [new ForbiddenException('token abc'), 403],
    [new ServiceUnavailableException('token abc'), 500],
    [new Error('token abc'), 500],
  ])('answers %p with %i, and without its text', async (error, status) => {
    decide = () => Promise.reject(error);
    const response = await send(server.url, { body: call('whoami') });
    expect(response.status).toBe(status);
    expect(response.text).not.toContain('abc');
    expect(server.logs.error).toHaveLength(status === 500 ? 1 : 0);
  });

  it.each(
    [
      true,
      undefined,
      null,
      'ada',
      [],
      {},
      { subject: '' },
      { subject: 7 },
      { subject: 'ada', tool: ['whoami'] },
      { subject: 'ada', tools: 'whoami' },
      { subject: 'ada', tools: null },
      { subject: 'ada', tools: undefined },
      { subject: 'ada', tools: ['whoami', 'typo'] },
      { subject: 'ada', prompts: ['whoami'] },
      { subject: 'ada', scopes: 'read' },
    ].map((decision) => [decision]),
  )('fails closed on the decision %j', async (decision) => {
    decide = () => decision;
    expect((await send(server.url, { body: call('whoami') })).status).toBe(500);
    expect(server.logs.error).toEqual([expect.stringContaining("The authorizer's decision")]);
  });
});

describe('an authorizer with dependencies', () => {
  const whoami = async (spec) =>
    resultOf(
      await (
        await (await startApp({ controllers, ...spec })).connect({ headers: { 'x-user': 'ada' } })
      ).callTool({ name: 'whoami' }),
    );

  @Injectable()
  class Users {
    find = (request) => request.headers['x-user'];
  }
  @Injectable()
  class UsersAuthorizer extends McpAuthorizer {
    constructor(private readonly users: Users) {
      super();
    }
    authorize({ request }) {
      return { subject: this.users.find(request) };
    }
  }

  it('gets them from `imports`', async () => {
    @Module({ providers: [Users], exports: [Users] })
    class UsersModule {}
    expect(
      await whoami({ mcp: { imports: [UsersModule], authorizer: UsersAuthorizer } }),
    ).toMatchObject({ subject: 'ada' });
  });

  it('is taken from the module that exports it', async () => {
    @Module({ providers: [Users, UsersAuthorizer], exports: [UsersAuthorizer] })
    class AuthModule {}
    expect(
      await whoami({ mcp: { imports: [AuthModule], authorizer: UsersAuthorizer } }),
    ).toMatchObject({ subject: 'ada' });
  });

  it('is found as the McpAuthorizer provider of any module', async () => {
    @Module({ providers: [Users, { provide: McpAuthorizer, useClass: UsersAuthorizer }] })
    class AuthModule {}
    expect(
      await whoami({ imports: [AuthModule], mcp: { allowUnauthenticated: false } }),
    ).toMatchObject({ subject: 'ada' });
  });

  it('is anonymous with allowUnauthenticated', async () => {
    expect(await whoami({})).toEqual({ subject: 'anonymous', scopes: [], claims: {} });
  });

  it('is built once per request when request-scoped, as is a guard', async () => {
    const built: string[] = [];
    @Injectable({ scope: Scope.REQUEST })
    class Session {
      constructor(@Inject(REQUEST) readonly request) {
        built.push(request.url);
      }
    }
    @Module({ providers: [Session], exports: [Session] })
    class SessionModule {}
    @Injectable()
    class Scoped {
      constructor(private readonly session: Session) {}
      authorize = () => ({ subject: this.session.request.headers['x-user'] });
      canActivate = () => this.session.request.headers['x-user'] === 'ada';
    }
    @Controller()
    class ScopedController {
      @Get('scoped')
      @McpTool()
      @UseGuards(Scoped)
      read(@Req() request) {
        return getMcpCall(request)!.authorization.subject;
      }
    }
    const { url } = await startApp({
      imports: [SessionModule],
      controllers: [ScopedController],
      mcp: { imports: [SessionModule], authorizer: Scoped },
    });
    const as = async (user: string) =>
      (await send(url, { body: call('get_scoped'), headers: { 'x-user': user } })).json.result;

    expect((await as('ada')).content[0].text).toBe('ada');
    expect(errorOf(await as('bob')).status).toBe(403);
    expect(built).toEqual(['/mcp', '/scoped', '/mcp', '/scoped']);
  });
});
