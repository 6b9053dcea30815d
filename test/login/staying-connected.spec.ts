import { Controller, Get, HttpException, Injectable } from '@nestjs/common';
import { McpLoginService } from 'nestjs-mcp-controllers';
import { MemoryStore } from '../../src/store/memory.store.js';
import { CALLBACK, MINUTE, passTime, SECRET, startLogin, startProxy } from './support.js';
import { PASSWORD, PasswordLogin } from './tracker.js';

describe('a refresh token', () => {
  it('gives parallel refreshes on two replicas one successor, and ends the grant when reused later', async () => {
    const [store, proxy] = [new MemoryStore(), await startProxy()];
    const replicas = [
      await startLogin({ proxy, mcp: { store } }),
      await startLogin({ proxy, mcp: { store } }),
    ];
    let turn = 0;
    proxy.pick = () => replicas[turn++ % 2].directOrigin;
    const [site] = replicas;
    const first = await site.signIn();
    const answers = await Promise.all([1, 2, 3].map(() => site.refresh(first)));
    passTime(MINUTE - 10_000);
    answers.push(await site.refresh(first));
    for (const { json } of answers) expect(await site.whoIs(json)).toBe('ada');
    expect(new Set(answers.map(({ json }) => json.refresh_token)).size).toBe(1);

    passTime(15_000);
    const next = await site.refresh({ ...first, ...answers[0].json });
    expect(await site.whoIs(next.json)).toBe('ada');
    expect((await site.refresh(first)).json.error).toBe('invalid_grant');
    expect(await site.whoIs(next.json)).toBe(401);
  });

  it('is taken with the resource and the scopes as hosts spell them', async () => {
    const site = await startLogin();
    for (const more of [
      { resource: `${site.url}/` },
      { scope: 'openid notes:read' },
      { scope: 'openid' },
    ]) {
      const { json } = await site.refresh(await site.signIn({ scope: 'openid notes:read' }), more);
      expect([json.scope, await site.whoIs(json)]).toEqual(['notes:read', 'ada']);
    }
  });

  it("outlasts a change of secret that follows the manual's steps, and so does revoke()", async () => {
    const [store, proxy, fresh] = [new MemoryStore(), await startProxy(), SECRET.toUpperCase()];
    const start = (secret: string[]) => startLogin({ proxy, mcp: { store }, login: { secret } });
    const steps = [[SECRET], [SECRET, fresh], [fresh, SECRET]];
    const replicas = await Promise.all(steps.map(start));
    for (const [newer, older] of [
      [1, 0],
      [2, 1],
    ]) {
      proxy.pick = () => replicas[newer].directOrigin;
      const tokens = await replicas[0].signIn();
      proxy.pick = () => replicas[older].directOrigin;
      expect(await replicas[0].whoIs(tokens)).toBe('ada');
      expect(await replicas[older].app.get(McpLoginService).revoke('ada')).toBe(true);
      proxy.pick = () => replicas[newer].directOrigin;
      expect(await replicas[0].whoIs(tokens)).toBe(401);
    }
  });

  it('keeps an agent that refreshes connected through [old, new], [new, old] and [new]', async () => {
    const [store, proxy, fresh] = [new MemoryStore(), await startProxy(), SECRET.toUpperCase()];
    const start = (secret: string[]) => startLogin({ proxy, mcp: { store }, login: { secret } });
    const site = await start([SECRET]);
    const revoked = await site.signIn({}, 'max');
    let tokens = await site.signIn();
    async function refreshAt(replica: typeof site) {
      proxy.pick = () => replica.directOrigin;
      expect(await site.whoIs(tokens)).toBe('ada');
      tokens = { ...tokens, ...(await site.refresh(tokens)).json };
      expect([tokens.error, await site.whoIs(revoked)]).toEqual([undefined, 401]);
    }
    await site.app.get(McpLoginService).revoke('max');

    let older = site;
    for (const secret of [[SECRET, fresh], [fresh, SECRET], [fresh]]) {
      const newer = await start(secret);
      // A rolling deploy: both generations serve for a while.
      for (const replica of [newer, older, newer]) await refreshAt(replica);
      older = newer;
    }
    expect(await older.app.get(McpLoginService).revoke('ada')).toBe(true);
    expect(await site.whoIs(tokens)).toBe(401);
  });
});

describe('credentials()', () => {
  const seen = {
    asked: 0,
    fault: undefined as unknown,
    token: undefined as unknown,
    disconnected: [] as string[],
  };
  @Injectable()
  class KeepingLogin extends PasswordLogin {
    async credentials(user: any) {
      seen.asked++;
      if (seen.fault) throw seen.fault;
      const own = await super.credentials(user);
      return { headers: seen.token ? { authorization: seen.token } : own.headers, ttlMs: MINUTE };
    }
    disconnected(user: any, agent: any) {
      seen.disconnected.push(`${user.subject} ${agent.name}`);
    }
  }
  const start = async () => {
    Object.assign(seen, { asked: 0, fault: undefined, token: undefined, disconnected: [] });
    const site = await startLogin({ mcp: { authorizer: KeepingLogin } });
    return { site, tokens: await site.signIn() };
  };

  it('is asked again after ttlMs and on a refresh, and revoke() holds at once', async () => {
    const { site, tokens } = await start();
    await site.whoIs(tokens);
    await site.whoIs(tokens);
    expect(seen.asked).toBe(1);
    passTime(MINUTE + 1);
    await site.whoIs(tokens);
    await site.refresh(tokens);
    expect(seen.asked).toBe(3);
    await site.app.get(McpLoginService).revoke('ada');
    expect([await site.whoIs(tokens), seen.disconnected]).toEqual([401, ['ada Desk Agent']]);
  });

  it("is dropped by a route's 401, which tells the agent what to do", async () => {
    const { site, tokens } = await start();
    seen.token = 'Bearer ended';
    expect((await site.use(tokens.access_token)).json.result.content[0].text).toContain(
      'must connect again',
    );
    seen.token = undefined;
    expect(await site.whoIs(tokens)).toBe('ada');
  });

  it('costs no tokens when it is throttled', async () => {
    const { site, tokens } = await start();
    seen.fault = new HttpException('Slow down', 429);
    expect([(await site.refresh(tokens)).status, await site.whoIs(tokens)]).toEqual([503, 503]);
    seen.fault = undefined;
    expect((await site.refresh(tokens)).status).toBe(200);
  });
});

describe('revoke()', () => {
  it('reaches a sign-in that waits at consent, and a connection that the store no longer lists', async () => {
    const store = new MemoryStore();
    const site = await startLogin({ mcp: { store } });
    const tokens = await site.signIn();
    const { browser, page } = await site.begin();
    const consent = await browser.submit(page, { username: 'ada', password: PASSWORD });
    const list = jest.spyOn(store.records, 'list').mockResolvedValue([]);
    await site.app.get(McpLoginService).revoke('ada');
    list.mockRestore();
    expect((await browser.submit(consent, { decision: 'allow' })).status).toBe(403);
    expect([await site.whoIs(tokens), (await site.refresh(tokens)).status]).toEqual([401, 400]);
    expect(await site.whoIs(await site.signIn())).toBe('ada');
  });
});

describe('hosts', () => {
  let site: Awaited<ReturnType<typeof startLogin>>;
  beforeAll(async () => void (site = await startLogin()));

  // As they are reported to send it, with addresses on loopback and example hosts.
  it.each([
    [
      'Cursor',
      {
        redirect_uris: [
          'cursor://anysphere.cursor-mcp/oauth/callback',
          'https://cursor.example/cb',
          CALLBACK,
        ],
      },
      2,
    ],
    [
      'claude.ai',
      {
        redirect_uris: ['https://claude.example/api/mcp/auth_callback'],
        token_endpoint_auth_method: 'client_secret_post',
        scope: 'claudeai',
      },
      1,
    ],
    [
      'ChatGPT',
      {
        redirect_uris: ['https://chatgpt.example/connector_platform_oauth_redirect'],
        response_types: ['code'],
      },
      1,
    ],
    [
      'VS Code',
      {
        redirect_uris: [
          'https://vscode.example/redirect',
          'http://127.0.0.1/',
          'http://127.0.0.1:33418/',
        ],
        application_type: 'native',
        grant_types: [
          'authorization_code',
          'refresh_token',
          'urn:ietf:params:oauth:grant-type:device_code',
        ],
      },
      3,
    ],
    [
      'a host that lists more than we allow',
      { redirect_uris: ['http://agent.example/cb', CALLBACK], response_types: ['code', 'token'] },
      1,
    ],
  ])('register as %s does, and then sign in and refresh', async (_, metadata, kept) => {
    const { status, json } = await site.register(metadata);
    expect([status, json.redirect_uris.length]).toEqual([201, kept]);
    const { client_id, client_secret } = json;
    for (const redirect_uri of json.redirect_uris) {
      const { back, code, redeem } = await site.allow({ client_id, redirect_uri });
      expect(back.href.split('?')[0]).toBe(redirect_uri);
      expect(back.searchParams.get('iss')).toBe(site.issuer);
      const tokens = (await redeem(code, { client_secret })).json;
      const refreshed = await site.refresh({ ...tokens, client_id }, { client_secret });
      expect(await site.whoIs(refreshed.json)).toBe('ada');
    }
  });

  it.each(['oauth-authorization-server', 'openid-configuration', 'openid-configuration/mcp/oauth'])(
    'find the metadata at /.well-known/%s',
    async (path) => {
      const metadata: any = await (await fetch(`${site.origin}/.well-known/${path}`)).json();
      expect(metadata.token_endpoint).toBe(`${site.issuer}/token`);
    },
  );

  it("find the app's own route at one of those paths", async () => {
    @Controller('.well-known')
    class OpenIdController {
      @Get('openid-configuration')
      describe() {
        return 'our own';
      }
    }
    const { origin } = await startLogin({ controllers: [OpenIdController] });
    expect(await (await fetch(`${origin}/.well-known/openid-configuration`)).text()).toBe(
      'our own',
    );
  });

  it("may send OpenID's parameters", async () => {
    const params = { scope: 'openid', nonce: 'n', max_age: '600', acr_values: 'a' };
    expect(await site.whoIs(await site.signIn(params))).toBe('ada');
  });

  it.each(['یادداشت\u200cها', 'လျှို့ဝှက်'])('keep the name %s whole', async (client_name) => {
    const { client_id } = (await site.register({ client_name })).json;
    expect((await site.begin({ client_id })).page.text).toContain(client_name);
  });

  it('are not locked out by requests that do nothing', async () => {
    for (let count = 0; count < 61; count++)
      await fetch(`${site.issuer}/register`).then((one) => one.text());
    expect((await site.register()).status).toBe(201);
  });
});

describe('the sign-in form', () => {
  it('locks out the address that guessed, and not the owner, also behind a proxy that is not trusted', async () => {
    const site = await startLogin();
    const { browser, page } = await site.begin();
    const send = (password: string, address: string) =>
      browser.submit(page, { username: 'ada', password }, { 'x-forwarded-for': address });
    for (let count = 0; count < 10; count++) await send('wrong', '203.0.113.1');
    expect((await send(PASSWORD, '203.0.113.1')).status).toBe(429);
    expect((await send(PASSWORD, '203.0.113.2')).text).toContain('Allow Desk Agent');
    expect(site.logs.warn.filter((line) => line.includes('trust proxy'))).toHaveLength(1);

    passTime(16 * MINUTE);
    const [, restart] = /href="([^"]*)">Start again/.exec((await browser.open(page.url)).html)!;
    expect((await browser.open(restart.replaceAll('&#38;', '&'))).text).toContain('Sign in');
  });

  it("does not lock a workspace for one user's wrong passwords", async () => {
    const fields = [
      { name: 'workspace', label: 'Workspace' },
      { name: 'username', label: 'Name' },
      { name: 'password', label: 'Password', type: 'password' },
    ];
    const { browser, page } = await (await startLogin({ login: { fields } })).begin();
    const send = async (username: string, password: string) =>
      (await browser.submit(page, { workspace: 'acme', username, password })).status;
    for (let count = 0; count < 10; count++) await send('ada', 'wrong');
    expect([await send('ada', PASSWORD), await send('max', PASSWORD)]).toEqual([429, 200]);
  });

  it('can be cancelled, and left for another account', async () => {
    const site = await startLogin();
    const { browser, page } = await site.begin();
    const consent = await browser.submit(page, { username: 'ada', password: PASSWORD });
    const again = await browser.open(/href="([^"]*)">Use another account/.exec(consent.html)![1]);
    expect((await browser.submit(again, { username: 'max', password: PASSWORD })).text).toContain(
      'max@acme',
    );
    expect((await browser.submit(again, { decision: 'deny' })).url.searchParams.get('error')).toBe(
      'access_denied',
    );
  });

  it('has the fields that the app names', async () => {
    @Injectable()
    class ByToken extends PasswordLogin {
      async verify({ token, code }: any) {
        return token === 'key' && code === '' && { subject: 'ada' };
      }
    }
    const fields = [
      { name: 'token', label: 'API token', type: 'password' },
      { name: 'code', label: 'Code', optional: true },
    ];
    const site = await startLogin({ mcp: { authorizer: ByToken }, login: { fields } });
    const { browser, page } = await site.begin();
    expect(page.text).toMatch(/API token\s*Code \(optional\)/);
    expect((await browser.submit(page, { token: 'other' })).status).toBe(400);
    expect((await browser.submit(page, { token: 'key' })).text).toContain('Allow Desk Agent');
  });
});
