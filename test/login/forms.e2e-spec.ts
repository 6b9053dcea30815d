import dns from 'node:dns';
import {
  Body,
  Controller,
  Get,
  Inject,
  Injectable,
  Post,
  Req,
  Scope,
  UseGuards,
} from '@nestjs/common';
import { REQUEST } from '@nestjs/core';
import { AuthGuard } from '@nestjs/passport';
import { McpLoginService, McpTool } from 'nestjs-mcp-controllers';
import { bearer, call, post, send } from '../production/support.js';
import { adapters, fastify, nestMajor } from '../support/adapters.js';
import { FormBrowser } from '../support/form-browser.js';
import { startLogin, startProxy, type Site } from './support.js';
import { Accounts, PASSWORD, PasswordLogin, TokenLogin } from './tracker.js';

const signInUrl = (returnTo: string) => `/login?next=${encodeURIComponent(returnTo)}`;

describe.each(adapters)('on $name', (adapter) => {
  describe('an app with a password check', () => {
    const seen: string[] = [];
    const enhanced: string[] = [];
    let site: Site;

    const everything = nestMajor === 10 || adapter === fastify ? '*' : '*path';
    @Controller()
    class CatchAllController {
      @Get(everything)
      any() {
        return 'the front end';
      }
    }

    beforeAll(async () => {
      site = await startLogin({
        adapter,
        imports: [{ module: class FrontEndModule {}, controllers: [CatchAllController] }],
        setup(app) {
          app.setGlobalPrefix('api', { exclude: [nestMajor === 10 ? '(.*)' : '{*path}'] });
          const note = (context: any) => enhanced.push(context.switchToHttp().getRequest().url);
          app.useGlobalGuards({ canActivate: (context: any) => note(context) > 0 });
          app.useGlobalInterceptors({
            intercept: (context: any, next: any) => (note(context), next.handle()),
          });
          app.use((request: any, _response: any, next: any) => {
            seen.push(request.url.replace(/(sign-in)\/.*/, '$1'));
            next();
          });
        },
      });
    });

    it('signs a user in, past the prefix, guards, interceptors and a catch-all route', async () => {
      const discovery = `${site.origin}/.well-known/oauth-authorization-server/mcp/oauth`;
      expect((await send(discovery)).json.issuer).toBe(site.issuer);
      const tokens = await site.signIn();
      expect((await site.refresh(tokens)).status).toBe(200);

      expect(enhanced).toEqual([]);
      expect([...new Set(seen)]).toEqual(['/mcp/oauth/sign-in']);
      expect(await site.whoIs(tokens)).toBe('ada');
      expect(site.logs).toEqual({ warn: [], error: [] });
    });

    it('takes a field that the app parses into an object as absent', async () => {
      const { browser, page } = await site.begin();
      const answer = await browser.submit(page, { 'username[toString]': 'ada', password: 'x' });
      expect(answer.text).toContain('The username or password is wrong.');
    });

    it('leaves every other path to the app', async () => {
      for (const path of ['/authorize', '/mcp/oauth/other', '/.well-known/security.txt'])
        expect((await send(site.origin + path)).text).toBe('the front end');
    });
  });

  it("leaves a metadata path to the app's own plugin or router", async () => {
    const path = '/.well-known/openid-configuration';
    const site = await startLogin({
      adapter,
      setup(app) {
        const http = app.getHttpAdapter();
        http.get(path, (_request: unknown, response: unknown) => http.reply(response, 'our own'));
      },
    });
    expect((await send(site.origin + path)).text).toBe('our own');
    expect(await site.whoIs(await site.signIn())).toBe('ada');
  });

  it('reads its forms in an app with no body parser', async () => {
    const site = await startLogin({ adapter, appOptions: { bodyParser: false } });
    expect(await site.whoIs(await site.signIn())).toBe('ada');

    const { browser, page } = await site.begin();
    const huge = await browser.submit(page, { username: 'ada', password: 'x'.repeat(20_000) });
    expect(huge.status).toBe(413);
  });

  describe('an app with a cookie', () => {
    let site: Site;

    @Injectable()
    class CookieLogin extends TokenLogin {
      identify(request: any) {
        const subject = (request.raw ?? request).signedInAs;
        return subject && { subject };
      }
    }

    beforeAll(async () => {
      site = await startLogin({
        adapter,
        mcp: { authorizer: CookieLogin },
        login: { signInUrl },
        setup: (app) =>
          app.use((request: any, _response: any, next: any) => {
            request.signedInAs = /\buser=(\w+)/.exec(request.headers.cookie)?.[1];
            next();
          }),
      });
    });
    const signInToApp = (browser: FormBrowser, user: string) =>
      browser.cookies.set('user', { pair: `user=${user}`, path: '/' });

    it("sends the user to the app's own page, and then asks for consent", async () => {
      const { browser, page, redeem } = await site.begin();
      expect(page.url.pathname).toBe('/login');

      signInToApp(browser, 'ada');
      const consent = await browser.open(page.url.searchParams.get('next')!);
      const { url } = await browser.submit(consent, { decision: 'allow' });
      expect(await site.whoIs((await redeem(url.searchParams.get('code'))).json)).toBe('ada');
    });

    it("asks again each time, and never gives the previous user's token", async () => {
      const browser = new FormBrowser(site.origin);
      const { client_id } = (await site.register()).json;
      for (const user of ['ada', 'ada', 'max']) {
        signInToApp(browser, user);
        const { page, redeem } = await site.begin({ client_id }, browser);
        expect(page.text).toContain(`Signed in as${user}`);
        const { url } = await browser.submit(page, { decision: 'allow' });
        expect(await site.whoIs((await redeem(url.searchParams.get('code'))).json)).toBe(user);
      }
      const silent = await site.begin({ client_id, prompt: 'none' }, browser);
      expect(silent.page.url.searchParams.get('error')).toBe('login_required');
      expect([...browser.cookies.keys()].filter((key) => key.endsWith(' /'))).toEqual([]);
    });

    it('refuses consent once another user has signed in, or nobody is', async () => {
      const browser = new FormBrowser(site.origin);
      signInToApp(browser, 'ada');
      const { page } = await site.begin({}, browser);
      signInToApp(browser, 'max');
      expect((await browser.submit(page, { decision: 'allow' })).status).toBe(403);
      browser.cookies.delete('user');
      expect((await browser.submit(page, { decision: 'allow' })).url.pathname).toBe('/login');
    });
  });

  describe('an app whose front end holds a token', () => {
    let site: Site;

    @Controller('connect')
    @UseGuards(AuthGuard('jwt'))
    class ConnectController {
      constructor(private readonly login: McpLoginService) {}

      @Post()
      @McpTool({ name: 'connect', description: 'Exposed by mistake.' })
      async connect(@Req() request: any, @Body('returnTo') returnTo: string) {
        return { url: await this.login.signIn(request, returnTo, { subject: request.user.id }) };
      }
    }

    beforeAll(async () => {
      site = await startLogin({
        adapter,
        controllers: [ConnectController],
        mcp: { authorizer: TokenLogin },
        login: { signInUrl },
      });
    });
    const connect = (user: string, returnTo: unknown) =>
      post(`${site.origin}/connect`, { returnTo }, bearer(site.app.get(Accounts).tokenFor(user)!));
    async function begin() {
      const flow = await site.begin();
      return { ...flow, returnTo: flow.page.url.searchParams.get('next')! };
    }

    it('goes on to consent at the URL that signIn() gives, which a call cannot get', async () => {
      const { browser, returnTo, redeem } = await begin();
      const consent = await browser.open((await connect('ada', returnTo)).json.url);
      const { url } = await browser.submit(consent, { decision: 'allow' });
      const tokens = (await redeem(url.searchParams.get('code'))).json;
      expect(await site.whoIs(tokens)).toBe('ada');

      const next = { returnTo: (await begin()).returnTo };
      const { result } = (await call(site.url, 'connect', bearer(tokens.access_token), next)).json;
      expect(JSON.parse(result.content[0].text).error.status).toBe(403);
    });

    it('gives nothing to either browser when one begins and another signs in', async () => {
      const first = await begin();
      const { url } = (await connect('ada', first.returnTo)).json;
      const other = await begin();

      expect((await other.browser.open(url)).text).toContain('began in another browser');
      const elsewhere = other.returnTo + new URL(url).search;
      expect((await other.browser.open(elsewhere)).url.pathname).toBe('/login');
      for (const guess of [
        `${first.returnTo}?ticket=x`,
        first.returnTo.replace('sign-in', 'authorize'),
      ])
        expect((await first.browser.open(guess)).url.pathname).toBe('/login');
    });

    it('throws for a returnTo that it did not issue', async () => {
      const { returnTo } = await begin();
      const elsewhere = returnTo.replace(site.origin, 'https://other.example');
      for (const wrong of [elsewhere, `${returnTo}x`, `${returnTo}/../x`, undefined, [returnTo]])
        expect((await connect('ada', wrong)).status).toBe(400);
    });
  });
});

it('serves a request-scoped login behind a proxy that strips a prefix', async () => {
  @Injectable({ scope: Scope.REQUEST })
  class ScopedLogin extends PasswordLogin {
    @Inject(REQUEST) request: any;

    override verify(signIn: any, request: any) {
      return super.verify({ ...signIn, password: request === this.request && PASSWORD });
    }
  }
  const site = await startLogin({
    proxy: await startProxy('/v2'),
    mcp: { authorizer: ScopedLogin },
  });
  const { json } = await send(`${site.origin}/.well-known/oauth-authorization-server/v2/mcp/oauth`);
  expect(json.token_endpoint).toBe(`${site.origin}/v2/mcp/oauth/token`);
  expect(await site.whoIs((await site.refresh(await site.signIn())).json)).toBe('ada');
  expect(site.logs.error).toEqual([]);
});

it("answers under Fastify's inject(), as on a serverless host", async () => {
  const { app } = await startLogin({ adapter: fastify });
  const payload = { redirect_uris: ['https://agent.example/callback'] };
  const answer = await (app as any).inject({ method: 'POST', url: '/mcp/oauth/register', payload });
  expect([answer.statusCode, answer.json().redirect_uris]).toEqual([201, payload.redirect_uris]);
});

it("is ahead of the app's middleware on each address of localhost, on Fastify", async () => {
  const { lookup } = dns;
  const addresses = ['127.0.0.1', '127.0.0.2'].map((address) => ({ address, family: 4 }));
  jest
    .spyOn(dns, 'lookup')
    .mockImplementation(((host: string, options: any, done: any) =>
      host === 'localhost' && options.all
        ? done(null, addresses)
        : lookup(host === 'localhost' ? '127.0.0.1' : host, options, done)) as any);
  const seen: string[] = [];
  const { app } = await startLogin({
    adapter: fastify,
    setup(app) {
      app.use((request: any, _response: any, next: any) => (seen.push(request.url), next()));
      const listen = app.listen.bind(app);
      app.listen = () => listen(0, 'localhost');
    },
  });
  const bound = app.getHttpAdapter().getInstance().addresses();
  expect(bound).toHaveLength(2);
  for (const { address, port } of bound) {
    const discovery = `http://${address}:${port}/.well-known/oauth-authorization-server/mcp/oauth`;
    expect((await send(discovery)).status).toBe(200);
  }
  expect(seen).toEqual([]);
});
