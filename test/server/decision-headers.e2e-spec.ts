import { Controller, Get, Headers, Req } from '@nestjs/common';
import { getMcpCall, McpTool } from 'nestjs-mcp-controllers';
import { adapters } from '../support/adapters.js';
import { resultOf, startApp } from '../support/app.js';
import { rpc, send } from '../support/raw.js';

@Controller()
class EchoController {
  @Get('echo')
  @McpTool({
    name: 'echo',
    description: 'Gives its headers.',
    headers: ['x-argument', 'x-fixed'],
    fixed: { 'headers.x-fixed': 'fixed' },
  })
  echo(@Headers() headers: object, @Req() request: object) {
    return { headers, authorization: getMcpCall(request)!.authorization };
  }
}

describe.each(adapters)("a decision's headers, on $name", (adapter) => {
  let decide: () => unknown;
  let mcpRequest: any;
  let site: Awaited<ReturnType<typeof startApp>>;
  const callers = {
    authorization: 'Bearer agent',
    cookie: 'a=1',
    'x-sent': 'agent',
    'x-kept': 'agent',
  };

  beforeAll(async () => {
    const authorize = ({ request }: any): any => {
      mcpRequest = request;
      return { subject: 'ada', headers: decide() };
    };
    site = await startApp({
      adapter,
      controllers: [EchoController],
      mcp: { authorizer: { authorize }, dropHeaders: ['x-dropped'] },
    });
  });

  async function echo(headers: object) {
    decide = () => headers;
    const client = await site.connect({ headers: callers });
    return resultOf(await client.callTool({ name: 'echo', arguments: { 'x-argument': 'agent' } }));
  }

  it("win on the route's request, and go nowhere else", async () => {
    const names = ['Authorization', 'x-sent', 'x-argument', 'X-Fixed', 'x-dropped'];
    const { headers, authorization } = await echo(
      Object.fromEntries(names.map((name) => [name, 'app'])),
    );
    expect(names.map((name) => headers[name.toLowerCase()])).toEqual(names.map(() => 'app'));
    expect([headers.cookie, headers['x-kept']]).toEqual([undefined, 'agent']);
    expect(authorization).toEqual({ subject: 'ada', scopes: [], claims: {} });
    expect(mcpRequest.headers).toMatchObject(callers);
  });

  it("keep the caller's credentials from the route, even when there are none", async () => {
    const { headers } = await echo({});
    expect([headers.authorization, headers.cookie]).toEqual([undefined, undefined]);
  });

  it('may differ within a batch', async () => {
    let count = 0;
    decide = () => ({ authorization: `Bearer ${++count}` });
    const { status } = await send(site.url, { body: [rpc('ping', {}, 1), rpc('ping', {}, 2)] });
    expect([status, count]).toEqual([200, 2]);
  });

  it.each([
    { host: 'SECRET' },
    { X_Forwarded_For: 'SECRET' },
    { 'Content-Length': 'SECRET' },
    { 'mcp-session-id': 'SECRET' },
    { 'x y': 'SECRET' },
    { authorization: 'SECRET\r\nx: y' },
    { authorization: undefined },
    { authorization: 'SECRET', Authorization: 'SECRET' },
    new Map([['authorization', 'SECRET']]),
    'SECRET',
    undefined,
  ])('are malformed as %p, and no value is logged', async (headers) => {
    decide = () => headers;
    site.logs.error.length = 0;
    expect((await send(site.url, { body: rpc('ping') })).status).toBe(500);
    expect(site.logs.error).toEqual([expect.stringContaining('`headers`')]);
    expect(site.logs.error[0]).not.toContain('SECRET');
  });
});
