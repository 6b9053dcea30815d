import { Controller, Get, Injectable, Post, Req } from '@nestjs/common';
import {
  defineTool,
  McpLoginService,
  McpModule,
  McpTool,
  getMcpCall,
} from 'nestjs-mcp-controllers';
import { MemoryStore } from '../../src/store/memory.store.js';
import { bearer, call, list, message, namesOf, post } from '../production/support.js';
import { startApp } from '../support/app.js';
import { oauthAt, SECRET, SCOPES, startLogin, type Site } from './support.js';
import { Accounts, PASSWORD, PasswordLogin, TokenLogin, TrackerModule } from './tracker.js';

describe('a subclass', () => {
  let site: Site;
  const asked: unknown[] = [];
  let credentials: object | undefined;
  let requestUser: unknown;

  @Injectable()
  class NarrowLogin extends PasswordLogin {
    override async credentials(user: any) {
      asked.push(user);
      return credentials ?? { ...(await super.credentials(user)), claims: { role: 'admin' } };
    }

    override async authorize(context: any) {
      if (context.request.headers['x-api-key'] === 'key') return { subject: 'robot' };
      const decision = await super.authorize(context);
      requestUser = context.request.user;
      return decision && { ...decision, tools: ['claims', 'whoami'] };
    }
  }

  @Controller()
  class ClaimsController {
    @Get('claims')
    @McpTool({ name: 'claims', description: 'The authorization.' })
    claims(@Req() request: any) {
      return getMcpCall(request)!.authorization;
    }
  }

  beforeAll(async () => {
    site = await startLogin({ controllers: [ClaimsController], mcp: { authorizer: NarrowLogin } });
  });

  it('gets the stored user once for each request, and its fresh claims win', async () => {
    const { access_token } = await site.signIn({ scope: 'notes:read' });
    const batch = [1, 2].map((id) => message('tools/list', {}, id));
    await post(site.url, batch, bearer(access_token));
    expect(asked).toEqual([
      { subject: 'ada', name: 'ada@acme.example', claims: { role: 'member', team: 'core' } },
    ]);

    const claims = { role: 'admin', team: 'core' };
    const { result } = (await site.use(access_token, 'claims')).json.result.structuredContent;
    expect(result).toEqual({ subject: 'ada', scopes: ['notes:read'], claims });
    expect([requestUser, asked.length]).toEqual([claims, 2]);
  });

  it('narrows the decision, and admits API keys too', async () => {
    const { access_token } = await site.signIn();
    expect(namesOf(await list(site.url, bearer(access_token))).sort()).toEqual([
      'claims',
      'whoami',
    ]);
    expect((await call(site.url, 'claims', { 'x-api-key': 'key' })).text).toContain('robot');
  });

  it("never lets the agent's token through for credentials with no headers", async () => {
    const tokens = await site.signIn();
    credentials = { authorization: 'Bearer x' };
    expect(await site.whoIs(tokens)).toBe(500);
    expect(site.logs.error.join()).toContain('NarrowLogin.credentials() must give { headers }');
  });
});

it('lets a subclass say that one scope implies another', async () => {
  @Injectable()
  class BroadLogin extends PasswordLogin {
    override async authorize(context: any) {
      const decision = await super.authorize(context);
      const isAdmin = decision && decision.scopes!.includes('admin');
      return isAdmin ? { ...decision, scopes: Object.keys(SCOPES) } : decision;
    }
  }
  const login = { scopes: { ...SCOPES, admin: 'Do everything' } };
  const site = await startLogin({ login, mcp: { authorizer: BroadLogin } });
  // No tool names either scope, so the box for changes starts empty, and the user ticks it.
  async function purgeWith(scope: string) {
    const { browser, page, redeem } = await site.begin({ scope });
    const consent = await browser.submit(page, { username: 'ada', password: PASSWORD });
    const { url } = await browser.submit(consent, { decision: 'allow', changes: 'yes' });
    const { json } = await redeem(url.searchParams.get('code'));
    return (await site.use(json.access_token, 'purge')).status;
  }
  expect([await purgeWith('admin'), await purgeWith('notes:read')]).toEqual([200, 403]);
});

it("keeps two servers' users and tokens apart", async () => {
  const site = await startLogin({
    imports: [
      McpModule.forRoot({
        id: 'staff',
        path: '/staff',
        tools: [defineTool({ name: 'ping', description: 'Answers.', execute: () => 'pong' })],
        publicUrl: 'https://notes.example/staff',
        imports: [TrackerModule],
        authorizer: PasswordLogin,
        login: { secret: SECRET, scopes: SCOPES },
      }),
    ],
  });
  const tokens = await site.signIn();
  expect(await oauthAt(`${site.origin}/staff`).whoIs(tokens)).toBe(401);
  const service = site.app.get(McpLoginService);
  expect(await service.list('ada', { server: 'staff' })).toEqual([]);
  expect(await service.list('ada')).toHaveLength(1);
});

describe('the boot', () => {
  const login = { secret: SECRET, scopes: SCOPES };
  const released = Object.assign(new MemoryStore(), { records: undefined });

  @Injectable()
  class CookieLogin extends TokenLogin {
    identify() {
      return undefined;
    }
  }

  it.each<[object, string]>([
    [{ login: undefined }, 'PasswordLogin is an McpLogin, which needs the `login` option'],
    [{ authorizer: { authorize: () => false } }, 'extends McpLogin'],
    [{ authorizer: undefined }, 'extends McpLogin'],
    [{ authorizer: TokenLogin }, 'Add TokenLogin.verify(), or set `login.signInUrl`'],
    [{ authorizer: CookieLogin }, 'Add CookieLogin.verify(), or set `login.signInUrl`'],
    [
      { authorizer: Object.create(PasswordLogin.prototype, { credentials: {} }) },
      'PasswordLogin.credentials()',
    ],
    [{ store: released }, '`records`'],
    [{ publicUrl: undefined }, '`login` needs `publicUrl`'],
    [{ publicUrl: 'http://notes.example/mcp' }, 'must be https'],
    [{ oauth: { authorizationServers: ['https://other.example'] } }, 'Remove `oauth`'],
    [{ login: { scopes: SCOPES } }, '`login.secret` is not set. Make one with `openssl'],
    [{ login: { secret: undefined } }, '`login.secret` is not set'],
    [{ login: true }, '`login` must be an object'],
    [{ login: { secret: [SECRET, 'short'] } }, '`login.secret` must be'],
    [{ login: { secret: [] } }, '`login.secret` must be'],
    [{ login: { ...login, scopes: ['notes:read'] } }, '`login.scopes` must be'],
    [{ login: { ...login, scopes: { openid: 'Sign in' } } }, 'which OAuth reserves'],
    [{ login: { ...login, defaultScopes: ['other'] } }, 'Add it to `login.scopes`'],
    [{ login: { ...login, redirectSchemes: ['http'] } }, '`login.redirectSchemes` must be'],
  ])('stops for %j', (mcp, problem) => expect(startLogin({ mcp })).rejects.toThrow(problem));

  it('stops for a route of the app at a path of the login', async () => {
    @Controller('mcp/oauth')
    class OwnController {
      @Post('token')
      token() {}
    }
    await expect(startLogin({ controllers: [OwnController] })).rejects.toThrow(
      'OwnController.token is at /mcp/oauth/token',
    );
  });

  it('warns that a restart signs everyone out, and of a scope that nobody can get', async () => {
    const site = await startLogin({ mcp: { store: undefined }, login: { scopes: {} } });
    expect(site.logs.warn).toEqual([
      expect.stringContaining('a restart signs everyone out'),
      expect.stringMatching(/"notes:write".*`login.scopes`/),
    ]);
    expect(await site.whoIs(await site.signIn())).toBe('ada');
  });

  it('takes an instance, and tells a server with no login from one that has it', async () => {
    const accounts = new Accounts({ sign: () => 'token' } as any);
    const site = await startLogin({ mcp: { authorizer: new PasswordLogin(accounts) } });
    expect((await list(site.url, bearer((await site.signIn()).access_token))).status).toBe(200);

    const { app } = await startApp({ imports: [TrackerModule] });
    await expect(app.get(McpLoginService).list('ada')).rejects.toThrow('has no `login`');
  });
});
