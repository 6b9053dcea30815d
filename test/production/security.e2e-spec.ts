// What docs/security.md promises, and what it says is not promised.
import { Body, Controller, Get, Header, Post, Req } from '@nestjs/common';
import { IsString } from 'class-validator';
import { McpTool } from 'nestjs-mcp-controllers';
import { adapters } from '../support/adapters.js';
import { errorOf, resultOf, startApp } from '../support/app.js';
import { bearer, call, list, post, send } from './support.js';

class NoteDto {
  @IsString() owner: string;
}

@Controller()
class NotesController {
  @Post('hidden')
  @McpTool({ name: 'hidden' })
  hidden() {}
  @Post('scoped')
  @McpTool({ name: 'scoped', scopes: ['admin'] })
  scoped() {}
  @Post('confirmed')
  @McpTool({ name: 'confirmed', confirm: true })
  confirmed() {}
  @Post('fixed')
  @McpTool({ name: 'fixed', fixed: { owner: ({ subject }) => subject } })
  fixed(@Body() note: NoteDto) {
    return note;
  }
  @Get('echo')
  @Header('set-cookie', 'session=new')
  @McpTool({ name: 'echo', reveal: true })
  echo(@Req() { headers, user }) {
    return { headers, user, password: 'kept' };
  }
}

describe.each(adapters)('the security page, on $name', (adapter) => {
  const ada = bearer('ada');
  let url: string, origin: string;
  beforeAll(async () => {
    const authorize = ({ request }) => {
      request.user = 'from the authorizer';
      request.headers['x-late'] = 'from the authorizer';
      return { subject: 'ada', tools: ['scoped', 'confirmed', 'fixed', 'echo'] };
    };
    const mcp = {
      authorizer: { authorize },
      dropHeaders: ['X-Internal'],
      allowedOrigins: ['https://app.example.com'],
    };
    ({ url, origin } = await startApp({ adapter, controllers: [NotesController], mcp }));
  });

  it('binds the endpoint with lists, scopes, confirm and fixed, and does not bind REST', async () => {
    expect((await call(url, 'hidden', ada)).json.error.message).toContain('not found');
    expect((await call(url, 'scoped', ada)).status).toBe(403);
    expect(errorOf((await call(url, 'confirmed', ada)).json.result).code).toBe('cannot_ask');
    expect(errorOf((await call(url, 'fixed', ada, { owner: 'bob' })).json.result).status).toBe(400);

    for (const path of ['hidden', 'scoped', 'confirmed'])
      expect((await post(`${origin}/${path}`, {}, ada)).status).toBe(201);
    expect((await post(`${origin}/fixed`, { owner: 'bob' }, ada)).json).toEqual({ owner: 'bob' });
  });

  it('forwards the headers that it lists, as they arrived, and none of the response', async () => {
    const forwarded = {
      ...ada,
      cookie: 'session=old',
      host: 'api.example.com',
      origin: 'https://app.example.com',
      'x-forwarded-for': '192.0.2.1',
      'x-tenant-id': 'acme',
    };
    const names =
      'accept-encoding proxy-authorization te content-language digest repr-digest if-match range last-event-id mcp-other x-internal';
    const kept = Object.fromEntries(names.split(' ').map((name) => [name, 'x']));
    const { json, headers } = await call(url, 'echo', { ...forwarded, ...kept, accept: '*/*' });
    expect(resultOf(json.result)).toEqual({
      headers: { ...forwarded, accept: expect.stringMatching(/^application\/json/) },
      password: 'kept',
    });
    expect(headers['set-cookie']).toBeUndefined();
  });

  it.each<[Record<string, string>, number]>([
    [{ origin: 'https://app.example.com' }, 200],
    [{ origin: 'vscode-file://vscode-app' }, 200],
    [{ origin: 'http://localhost:3000', host: 'localhost:3000' }, 200],
    [{ origin: 'null' }, 200],
    [{ origin: 'null', cookie: 'session=old' }, 403],
    [{ origin: 'https://elsewhere.example' }, 403],
    [{ origin: 'http://rebound.example', host: 'rebound.example' }, 403],
  ])('answers a page that sends %j with %d', async (headers, status) => {
    expect((await list(url, headers)).status).toBe(status);
  });

  it('refuses a POST that a page could send without a preflight', async () => {
    const request = { method: 'POST', headers: { 'content-type': 'text/plain' }, body: '{}' };
    expect((await send(url, request)).status).toBe(415);
  });
});
