// What the specification's authorization pages require of a server, and what the login adds.
import { McpLoginService } from 'nestjs-mcp-controllers';
import { MemoryStore } from '../../src/store/memory.store.js';
import { bearer, call, list, send } from '../production/support.js';
import { CALLBACK, DAY, MINUTE, passTime, startLogin, type Site } from './support.js';
import { Accounts, PASSWORD } from './tracker.js';

const store = new MemoryStore();
let site: Site;
beforeAll(async () => {
  const login = { defaultScopes: ['notes:read'], redirectSchemes: ['cursor'] };
  site = await startLogin({ login, mcp: { store } });
});

const errorOf = async (params: object) =>
  (await site.begin(params)).page.url.searchParams.get('error');

describe('discovery', () => {
  it('leads from a 401 to the resource, and on to the authorization server', async () => {
    const { status, headers } = await list(site.url);
    const document = `${site.origin}/.well-known/oauth-protected-resource/mcp`;
    expect([status, headers['www-authenticate']]).toEqual([
      401,
      `Bearer resource_metadata="${document}", scope="notes:read"`,
    ]);
    expect((await send(document)).json).toMatchObject({
      resource: site.url,
      authorization_servers: [site.issuer],
    });
  });

  it('describes the server at its public URL, whatever Host is sent', async () => {
    const { json, headers } = await send(
      `${site.origin}/.well-known/oauth-authorization-server/mcp/oauth`,
      { headers: { host: 'other.example', 'x-forwarded-proto': 'https' } },
    );
    expect(headers['access-control-allow-origin']).toBe('*');
    expect(json).toMatchObject({
      issuer: site.issuer,
      authorization_endpoint: `${site.issuer}/authorize`,
      token_endpoint: `${site.issuer}/token`,
      registration_endpoint: `${site.issuer}/register`,
      revocation_endpoint: `${site.issuer}/revoke`,
      code_challenge_methods_supported: ['S256'],
      grant_types_supported: ['authorization_code', 'refresh_token'],
      response_types_supported: ['code'],
      scopes_supported: ['notes:read', 'notes:write'],
      token_endpoint_auth_methods_supported: expect.arrayContaining(['none']),
      authorization_response_iss_parameter_supported: true,
      client_id_metadata_document_supported: true,
    });
    expect(json).not.toHaveProperty('jwks_uri');
  });

  it('lets a host in a web page register and get tokens', async () => {
    const origin = 'https://host.example';
    const preflight = await send(`${site.issuer}/register`, {
      method: 'OPTIONS',
      headers: { origin },
    });
    expect([preflight.status, preflight.headers['access-control-allow-origin']]).toEqual([
      204,
      '*',
    ]);
    const { redeem, code } = await site.allow();
    const { status, headers } = await redeem(code, {}, { origin });
    expect([status, headers.get('access-control-allow-origin')]).toEqual([200, '*']);
    expect(headers.get('cache-control')).toBe('no-store');
  });
});

describe('redirect URIs', () => {
  it.each([
    'http://agent.example/cb',
    'javascript:alert(1)',
    'other://cb',
    'https://a.example/#x',
    7,
  ])('refuses to register %s', async (uri) =>
    expect((await site.register({ redirect_uris: [uri] })).status).toBe(400),
  );

  it.each([
    ['https://agent.example/cb', 'https://agent.example/cb', 'agent.example'],
    ['http://localhost/cb', 'http://localhost:50123/cb', 'localhost:50123'],
    ['http://127.0.0.1:1/cb', 'http://127.0.0.1:2/cb', '127.0.0.1:2'],
    ['http://[::1]/cb', 'http://[::1]:2/cb', '[::1]:2'],
    ['cursor://ide/cb', 'cursor://ide/cb', 'cursor://ide'],
  ])('with %s returns to %s, and names the host', async (registered, redirect_uri, host) => {
    const { client_id } = (await site.register({ redirect_uris: [registered] })).json;
    const { consent, back } = await site.allow({ client_id, redirect_uri });
    expect(consent.text).toContain(`Returns to${host}`);
    expect(consent.text.includes('a program on this device')).toBe(host !== 'agent.example');
    expect(back.href.split('?')[0]).toBe(redirect_uri);
  });

  it('takes a client that has both a site and a loopback address', async () => {
    const redirect_uris = ['https://editor.example/redirect', 'http://127.0.0.1/'];
    const { client_id } = (await site.register({ redirect_uris, application_type: 'web' })).json;
    for (const redirect_uri of [redirect_uris[0], 'http://127.0.0.1:33418/'])
      expect(await site.whoIs(await site.signIn({ client_id, redirect_uri }))).toBe('ada');
  });

  it('shows an error page for any other, and is no open redirector', async () => {
    const redirect_uris = ['https://agent.example/cb', CALLBACK];
    const { client_id } = (await site.register({ redirect_uris })).json;
    for (const params of [
      { client_id, redirect_uri: 'https://agent.example/cb/' },
      { client_id, redirect_uri: 'https://agent.example/cb?x=1' },
      { client_id, redirect_uri: 'https://agent.example:8443/cb' },
      { client_id, redirect_uri: 'http://127.0.0.1:9/other' },
      { client_id, redirect_uri: 'https://other.example/cb', response_type: 'token' },
      { client_id: 'nobody' },
      // Anyone can register, so an error is not sent to a site that the user has not seen named.
      { client_id, redirect_uri: 'https://agent.example/cb', response_type: 'token' },
      { client_id, redirect_uri: 'https://agent.example/cb', prompt: 'none' },
    ]) {
      const { page } = await site.begin(params);
      expect([page.status, page.url.origin]).toEqual([400, site.origin]);
      expect(page.text).toContain('Cannot connect');
    }
  });
});

describe('an authorization', () => {
  it('comes back with state and iss, also when the user denies it', async () => {
    const common = { state: 'some state', iss: site.issuer };
    const { back, code } = await site.allow();
    expect(Object.fromEntries(back.searchParams)).toEqual({ ...common, code });

    const redirect_uri = 'https://agent.example/cb';
    const { client_id } = (await site.register({ redirect_uris: [redirect_uri] })).json;
    const { browser, page } = await site.begin({ client_id, redirect_uri });
    const consent = await browser.submit(page, { username: 'ada', password: PASSWORD });
    const { url } = await browser.submit(consent, { decision: 'deny' });
    expect(Object.fromEntries(url.searchParams)).toMatchObject({
      ...common,
      error: 'access_denied',
    });
    expect(url.searchParams.has('code')).toBe(false);
  });

  it('needs PKCE with S256, of a confidential client too', async () => {
    const method = { token_endpoint_auth_method: 'client_secret_post' };
    const { client_id } = (await site.register(method)).json;
    const none = { code_challenge: undefined, code_challenge_method: undefined };
    expect(await errorOf({ client_id, ...none })).toBe('invalid_request');
    expect(await errorOf({ code_challenge_method: 'plain' })).toBe('invalid_request');
  });

  it('is only for this endpoint, however its URL is spelled', async () => {
    expect(await errorOf({ resource: 'https://other.example/mcp' })).toBe('invalid_target');
    expect(await site.whoIs(await site.signIn({ resource: `${site.url}/` }))).toBe('ada');
    expect(await site.whoIs(await site.signIn({ resource: undefined }))).toBe('ada');
  });

  it.each([
    [undefined, 'notes:read'],
    ['openid profile', 'notes:read'],
    ['notes:write offline_access constructor', 'notes:write'],
  ])('for the scope %s gives %s, with a refresh token', async (scope, granted) => {
    const tokens = await site.signIn({ scope });
    expect(tokens).toMatchObject({ scope: granted, refresh_token: expect.any(String) });
    expect(tokens).not.toHaveProperty('id_token');
  });

  it('gives tokens the lifetimes of the options', async () => {
    const brief = await startLogin({
      login: { accessTokenTtlMs: MINUTE, refreshTokenTtlMs: 5 * MINUTE },
    });
    const [early, late] = [await brief.signIn(), await brief.signIn()];
    passTime(MINUTE + 1000);
    expect([await brief.whoIs(early), (await brief.refresh(early)).status]).toEqual([401, 200]);
    passTime(4 * MINUTE);
    expect((await brief.refresh(late)).json.error).toBe('invalid_grant');
  });

  it('works for a server that has no scopes', async () => {
    const plain = await startLogin({ login: { scopes: undefined } });
    const { json } = await plain.refresh(await plain.signIn());
    expect([await plain.whoIs(json), json.scope]).toEqual(['ada', undefined]);
  });

  it('takes a registration as hosts write it', async () => {
    const { status, json } = await site.register({
      scope: 'notes:read unknown',
      logo_uri: '',
      client_uri: null,
      grant_types: [
        'authorization_code',
        'refresh_token',
        'urn:ietf:params:oauth:grant-type:device_code',
      ],
    });
    expect(status).toBe(201);
    const tokens = await site.signIn({ client_id: json.client_id, scope: 'notes:write' });
    expect(tokens.scope).toBe('notes:write');
  });
});

describe('a code', () => {
  it('serves only its client, verifier, redirect URI and resource', async () => {
    const { redeem, code } = await site.allow();
    for (const wrong of [
      { code_verifier: 'x'.repeat(43) },
      { code_verifier: undefined },
      { client_id: (await site.register()).json.client_id },
      { redirect_uri: 'http://127.0.0.1:10/callback' },
      { resource: 'https://other.example/mcp' },
    ])
      expect((await redeem(code, wrong)).status).toBe(400);
    expect((await redeem(code)).status).toBe(200);
  });

  it('ends its tokens when it is used again', async () => {
    const { redeem, code } = await site.allow();
    const tokens = (await redeem(code)).json;
    expect((await redeem(code)).json).toEqual({
      error: 'invalid_grant',
      error_description: 'it has been used already',
    });
    expect(await site.whoIs(tokens)).toBe(401);
  });

  it('lasts a minute', async () => {
    const { redeem, code } = await site.allow();
    passTime(MINUTE + 1000);
    expect((await redeem(code)).json.error).toBe('invalid_grant');
  });

  it("needs a confidential client's secret", async () => {
    const { json } = await site.register({ token_endpoint_auth_method: undefined });
    const { redeem, code } = await site.allow({ client_id: json.client_id });
    const basic = (secret: string) => ({
      authorization: `Basic ${btoa(`${json.client_id}:${secret}`)}`,
    });
    expect((await redeem(code)).status).toBe(401);
    expect((await redeem(code, {}, basic('wrong'))).status).toBe(401);
    expect((await redeem(code, {}, basic(json.client_secret))).status).toBe(200);
  });
});

describe('an access token', () => {
  it('is the only token that the endpoint takes, and only in the header', async () => {
    const { access_token, refresh_token } = await site.signIn();
    const others = [
      refresh_token,
      (await site.allow()).code,
      site.app.get(Accounts).tokenFor('ada'),
    ];
    for (const token of others) {
      const { status, headers } = await site.use(token);
      expect([status, headers['www-authenticate']]).toEqual([
        401,
        expect.stringContaining('invalid_token'),
      ]);
    }
    expect((await call(`${site.url}?access_token=${access_token}`, 'whoami')).status).toBe(401);
  });

  it('is refused by another endpoint with the same store and secret', async () => {
    const other = await startLogin({ mcp: { store } });
    const tokens = await site.signIn();
    expect(await other.whoIs(tokens)).toBe(401);
    expect((await other.refresh(tokens)).status).toBe(400);
  });

  it('gets 403 and the scope to ask for, which a refresh cannot add', async () => {
    const tokens = await site.signIn();
    const { status, headers } = await call(site.url, 'purge', bearer(tokens.access_token));
    expect(status).toBe(403);
    expect(headers['www-authenticate']).toMatch(/insufficient_scope.*scope="notes:write"/);
    expect((await site.refresh(tokens, { scope: 'notes:write' })).json.error).toBe('invalid_scope');
  });

  it('has only the scopes that its refresh asked for', async () => {
    const tokens = await site.signIn({ scope: 'notes:read notes:write' });
    const { access_token } = (await site.refresh(tokens, { scope: 'notes:read' })).json;
    expect((await site.use(access_token, 'purge')).status).toBe(403);
  });
});

describe('a refresh token', () => {
  it('is rotated, and reusing an old one after a minute ends the grant', async () => {
    const first = await site.signIn();
    const second = { ...first, ...(await site.refresh(first)).json };
    expect(second.refresh_token).not.toBe(first.refresh_token);
    expect(await site.whoIs(second)).toBe('ada');

    passTime(MINUTE + 1000);
    expect((await site.refresh(first)).json.error).toBe('invalid_grant');
    expect(await site.whoIs(second)).toBe(401);
    expect((await site.refresh(second)).json.error).toBe('invalid_grant');
  });

  it('keeps an agent connected while it is used, and lapses after 30 idle days', async () => {
    let tokens = await site.signIn();
    for (let month = 0; month < 3; month++) {
      passTime(29 * DAY);
      tokens = { ...tokens, ...(await site.refresh(tokens)).json };
      expect(await site.whoIs(tokens)).toBe('ada');
    }
    passTime(31 * DAY);
    expect((await site.refresh(tokens)).json.error).toBe('invalid_grant');
  });

  it('is refused while its user is disabled', async () => {
    const tokens = await site.signIn({}, 'user1');
    site.app.get(Accounts).disabled.add('user1');
    expect(await site.whoIs(tokens)).toBe(401);
    expect((await site.refresh(tokens)).json.error).toBe('invalid_grant');
  });
});

describe('revocation', () => {
  it.each(['access_token', 'refresh_token'])(
    'of the %s ends both, for its own client',
    async (kind) => {
      const tokens = await site.signIn();
      const stranger = (await site.register()).json.client_id;
      await site.post('/revoke', { token: tokens[kind], client_id: stranger });
      expect(await site.whoIs(tokens)).toBe('ada');

      const { status } = await site.post('/revoke', {
        token: tokens[kind],
        client_id: tokens.client_id,
      });
      expect([status, await site.whoIs(tokens)]).toEqual([200, 401]);
      expect((await site.refresh(tokens)).json.error).toBe('invalid_grant');
    },
  );

  it("lists a user's agents, and ends one or all", async () => {
    const service = site.app.get(McpLoginService);
    const first = await site.signIn({}, 'user2');
    const stepUp = await site.signIn({ client_id: first.client_id, scope: 'notes:write' }, 'user2');
    const second = await site.signIn({}, 'user2');
    const colleague = await site.signIn({ client_id: first.client_id }, 'user3');
    const unredeemed = await site.allow({}, 'user2');

    const agents = await service.list('user2');
    expect(agents.map(({ clientId }) => clientId)).toEqual([first.client_id, second.client_id]);
    expect(agents[0]).toEqual({
      id: expect.stringMatching(/^[\w-]+$/),
      clientId: first.client_id,
      name: 'Desk Agent',
      scopes: ['notes:read', 'notes:write'],
      createdAt: expect.any(Date),
    });

    const everyone = () =>
      Promise.all([first, stepUp, second, colleague].map((one) => site.whoIs(one)));
    expect(await service.revoke('user3', agents[1].id)).toBe(false);
    expect(await service.revoke('user2', '')).toBe(false);
    expect(await service.revoke('user2', agents[0].id)).toBe(true);
    expect(await everyone()).toEqual([401, 401, 'user2', 'user3']);
    await service.revoke('user2');
    expect(await everyone()).toEqual([401, 401, 401, 'user3']);
    expect((await unredeemed.redeem(unredeemed.code)).json.error).toBe('invalid_grant');
    expect(await service.list('user2')).toEqual([]);
  });
});
