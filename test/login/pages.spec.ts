import { setTimeout as sleep } from 'node:timers/promises';
import { HttpException, Injectable } from '@nestjs/common';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import { toNetwork } from '../../src/login/addresses.js';
import { foldUsername } from '../../src/login/rate-limits.js';
import { adapters } from '../support/adapters.js';
import { FormBrowser, hiddenFieldsOf } from '../support/form-browser.js';
import { DAY, MINUTE, passTime, startLogin, type Site } from './support.js';
import { PASSWORD, PasswordLogin } from './tracker.js';

const ada = { username: 'ada', password: PASSWORD };

describe('the forms', () => {
  let site: Site;
  beforeAll(async () => void (site = await startLogin()));

  it("name the app by its title or name, or else by its URL's host", async () => {
    const named = await startLogin({ mcp: { title: undefined, name: 'acme-api' } });
    const unnamed = await startLogin({ mcp: { title: undefined } });
    const brandOf = async ({ begin }: Site) => /"brand">(.*?)</.exec((await begin()).page.html)![1];
    expect(await Promise.all([site, named, unnamed].map(brandOf))).toEqual([
      'Acme Notes',
      'acme-api',
      new URL(unnamed.url).host,
    ]);
  });

  it('give one message, whether or not the account exists', async () => {
    const { browser, page } = await site.begin();
    const known = await browser.submit(page, { username: 'max', password: 'wrong' });
    const unknown = await browser.submit(page, { username: '"><b>', password: 'wrong' });
    expect(known.text).toContain('The username or password is wrong.');
    expect([unknown.status, unknown.text]).toEqual([known.status, known.text]);
    expect(unknown.html).not.toMatch(/<b>|value="wrong"/);

    const padded = await browser.submit(unknown, { ...ada, username: ' ada ' });
    expect(padded.text).toContain('Signed in asada@acme.example');
  });

  it('are refused with no token, with that of another sign-in, or from another origin', async () => {
    const { browser, page } = await site.begin();
    const consent = await browser.submit(page, ada);
    const others = hiddenFieldsOf((await site.begin()).page).token;
    for (const form of [page, consent]) {
      const fields = { ...ada, decision: 'allow' };
      const answers = [
        await browser.submit(form, { ...fields, token: '' }),
        await browser.submit(form, { ...fields, token: others }),
        await browser.submit(form, fields, { origin: 'https://other.example' }),
        await browser.submit(form, fields, { origin: 'null', 'sec-fetch-site': 'same-site' }),
        await new FormBrowser(site.origin).submit(form, fields),
      ];
      expect(answers.map(({ status }) => status)).toEqual([403, 403, 403, 403, 400]);
    }
  });

  it('do not take a cookie that anyone could make from the URL', async () => {
    const { page } = await site.begin();
    const headers = { cookie: `mcp_sign_in=${page.url.pathname.split('/').at(-1)}` };
    expect((await new FormBrowser(site.origin).open(page.url, { headers })).status).toBe(400);
  });

  it('cannot be skipped, and sign nobody in for the next authorization', async () => {
    const { browser, page, client_id } = await site.begin();
    await browser.submit(page, ada);
    const skipped = await browser.open(page.url.href.replace('sign-in', 'authorize'));
    expect(skipped.text).toContain('Password');

    await site.signIn({ client_id }, 'ada', browser);
    expect((await site.begin({ client_id }, browser)).page.text).toContain('Password');
  });

  it('take a double click on Allow', async () => {
    const { browser, page, redeem } = await site.begin();
    const consent = await browser.submit(page, ada);
    const body = new URLSearchParams({ ...hiddenFieldsOf(consent), decision: 'allow' });
    await browser.request(page.url, { method: 'POST', body });
    const { url } = await browser.submit(consent, { decision: 'allow' });
    expect((await redeem(url.searchParams.get('code'))).status).toBe(200);
  });

  it("keep the next page's buttons back until a double click is over", async () => {
    const { browser, page } = await site.begin();
    const consent = await browser.submit(page, ada);
    const agents = await browser.submit(await browser.open(`${site.issuer}/agents`), ada);
    browser.headers = { 'sec-fetch-user': '?1' };
    for (const { url } of [consent, agents]) {
      const answer = browser.open(url);
      expect(await Promise.race([answer, sleep(400, 'held back')])).toBe('held back');
      expect((await answer).text).toContain('ada@acme.example');
    }
  });

  it('expire after 15 minutes', async () => {
    const { browser, page } = await site.begin();
    passTime(16 * MINUTE);
    expect((await browser.submit(page, ada)).text).toContain('has expired');
  });

  it('cannot be framed or cached, and neither can an error', async () => {
    const { consent, page } = await site.allow();
    for (const { headers } of [page, consent, (await site.begin({ client_id: 'nobody' })).page]) {
      expect(headers.get('content-security-policy')).toContain("frame-ancestors 'none'");
      expect(headers.get('x-frame-options')).toBe('DENY');
      expect(headers.get('cache-control')).toBe('no-store');
    }
  });

  it("cut a client's name short, and drop what would reorder the page", async () => {
    const { client_id } = (await site.register({ client_name: `a\u202e\n${'🙂'.repeat(500)}` }))
      .json;
    expect((await site.allow({ client_id })).consent.text).toContain(
      `Allow a ${'🙂'.repeat(78)}… to`,
    );
  });
});

it('sets Secure cookies for an https URL, also behind a proxy that is not trusted', async () => {
  const site = await startLogin({ mcp: { publicUrl: 'https://notes.example/mcp' } });
  const { browser, page } = await site.begin({ resource: undefined });
  expect(page.url.origin).toBe('https://notes.example');
  const request = jest.spyOn(browser, 'request');
  await site.begin({ resource: undefined }, browser);
  const cookies = (await request.mock.results[0].value).headers.getSetCookie();
  expect(cookies).toHaveLength(4);
  for (const cookie of cookies) expect(cookie).toMatch(/samesite=lax; secure; httponly/);
});

it("shows the app's own pages with `render`, under our headers", async () => {
  const render = jest.fn((page, html) => html.replace('<main>', `<main>Our own ${page.kind}`));
  const site = await startLogin({ login: { render } });
  const { page, consent, code } = await site.allow({ scope: 'notes:read' });
  expect([page.text, consent.text, code]).toEqual([
    expect.stringContaining('Our own sign-in'),
    expect.stringContaining('Our own consent'),
    expect.any(String),
  ]);
  const { token, ticket } = hiddenFieldsOf(consent);
  expect(render.mock.calls[1][0]).toEqual({
    kind: 'consent',
    serverName: 'Acme Notes',
    client: { name: 'Desk Agent', returnsTo: '127.0.0.1:9', isLocal: true },
    userName: 'ada@acme.example',
    scopes: [{ name: 'notes:read', description: 'Read your notes' }],
    changes: false,
    switchUrl: `${page.url.href}?account=other`,
    agentsUrl: `${site.issuer}/agents`,
    form: { action: page.url.pathname, fields: { token, ticket } },
  });
  expect(consent.headers.get('content-security-policy')).toMatch(
    /ancestors 'none'.*script-src 'self'/,
  );
  expect((await site.begin({ client_id: 'nobody' })).page.text).toContain('Our own error');

  render.mockReturnValue({ type: 'html' });
  expect((await site.allow()).code).toEqual(expect.any(String));
  expect(site.logs.error[0]).toContain('`login.render` failed');
});

it('shows a failure of `verify` as an error page, and logs it without the password', async () => {
  @Injectable()
  class BrokenLogin extends PasswordLogin {
    override async verify({ username, password }: any) {
      if (username === 'max') return { subject: 7 };
      throw Object.assign(new Error(`No answer for ${password}`), { parameters: [password] });
    }
  }
  const site = await startLogin({ mcp: { authorizer: BrokenLogin } });
  const { browser, page } = await site.begin();
  for (const username of ['ada', 'max'])
    expect((await browser.submit(page, { ...ada, username })).status).toBe(500);
  expect(site.logs.error).toEqual([
    expect.stringContaining('No answer for [password]'),
    expect.stringContaining('BrokenLogin.verify() has no `subject` string'),
  ]);
  expect(site.logs.error.join()).not.toContain(PASSWORD);
});

describe('limits', () => {
  let site: Site;
  beforeAll(async () => {
    site = await startLogin({ setup: (app) => app.set('trust proxy', true) });
  });
  async function formAt(address: string) {
    const browser = new FormBrowser(site.origin);
    browser.headers = { 'x-forwarded-for': address };
    const { page } = await site.begin({}, browser);
    return async (username: string, password: string) =>
      (await browser.submit(page, { username, password })).status;
  }
  const times = <T>(count: number, step: (index: number) => Promise<T>) =>
    Promise.all(Array.from({ length: count }, (_, index) => step(index)));

  it.each(['user1', 'nobody'])('allow 10 wrong passwords for %s, sent at once', async (name) => {
    const send = await formAt(name === 'nobody' ? '192.0.2.1' : '192.0.2.2');
    const statuses = await times(13, (index) => send(index % 2 ? name : name.toUpperCase(), 'x'));
    expect(statuses.filter((status) => status === 400)).toHaveLength(10);
    expect(await send(name, PASSWORD)).toBe(429);
    expect(await send('ada', PASSWORD)).toBe(200);
    expect(await (await formAt('192.0.2.3'))(name, PASSWORD)).toBe(name === 'nobody' ? 400 : 200);
  });

  it('allow 100 wrong passwords for an account from all addresses', async () => {
    for (let address = 0; address < 10; address++) {
      const send = await formAt(`198.51.100.${address}`);
      expect(new Set(await times(10, () => send('user2', 'x')))).toEqual(new Set([400]));
    }
    expect(await (await formAt('198.51.100.10'))('user2', PASSWORD)).toBe(429);
  });

  it.each([new Error('The database is down.'), new HttpException('Slow down', 429)])(
    'do not lock an account while `verify` throws %s',
    async (fault) => {
      const send = await formAt('192.0.2.7');
      const verify = jest.spyOn(PasswordLogin.prototype, 'verify').mockRejectedValue(fault);
      for (let count = 0; count < 11; count++) await send('user3', PASSWORD);
      expect(verify).toHaveBeenCalledTimes(11);
      verify.mockRestore();
      expect(await send('user3', PASSWORD)).toBe(200);
    },
  );

  it('allow 30 wrong passwords from an address, for 15 minutes, and count no right one', async () => {
    const send = await formAt('192.0.2.4');
    for (let count = 0; count < 11; count++) expect(await send('max', PASSWORD)).toBe(200);
    expect(new Set(await times(30, (index) => send(`guess${index}`, 'x')))).toEqual(new Set([400]));
    expect(await send('max', PASSWORD)).toBe(429);
    expect(await (await formAt('192.0.2.5'))('max', PASSWORD)).toBe(200);
    passTime(16 * MINUTE);
    expect(await (await formAt('192.0.2.4'))('max', PASSWORD)).toBe(200);
  });

  it('count an IPv6 network as one address, and spellings of a name as one account', () => {
    const addresses = ['2001:db8::1', '2001:0DB8:0:0:f::2', '2001:db8:0:1::1', '::ffff:192.0.2.1'];
    expect(addresses.map(toNetwork)).toEqual([
      '8193:3512:0:0',
      '8193:3512:0:0',
      '8193:3512:0:1',
      '192.0.2.1',
    ]);
    expect(['Ａda', 'ADÁ\u200b '].map(foldUsername)).toEqual(['ada', 'ada']);
  });

  it('allow 300 authorizations from an address', async () => {
    const headers = { 'x-forwarded-for': '192.0.2.6' };
    const open = (index = 0) =>
      new FormBrowser(site.origin).open(`${site.issuer}/authorize${index % 2 ? '/?a' : ''}`, {
        headers,
      });
    for (let round = 0; round < 10; round++)
      expect((await times(30, open)).at(-1)!.status).toBe(400);
    expect((await open()).text).toContain('too many attempts');
  });

  it('allow 60 refreshes, and leave the token good for later', async () => {
    let tokens = await site.signIn();
    for (let count = 0; count < 60; count++)
      tokens = { ...tokens, ...(await site.refresh(tokens)).json };
    expect(tokens.error).toBeUndefined();
    expect((await site.refresh(tokens)).status).toBe(429);
    passTime(16 * MINUTE);
    expect((await site.refresh(tokens)).status).toBe(200);
  });

  it('refuse a long registration', async () => {
    const { json } = await site.register({ client_name: 'x'.repeat(9000) });
    expect(json.error_description).toContain('longer than 8192');
  });

  it('forget a client that gets no token within a day', async () => {
    const unused = (await site.register()).json.client_id;
    const used = (await site.signIn()).client_id;
    passTime(DAY + MINUTE);
    const { page } = await site.begin({ client_id: unused });
    expect([page.status, page.text]).toEqual([400, expect.stringContaining('add it again')]);
    expect((await site.begin({ client_id: used })).page.status).toBe(200);
  });

  it("count by the forwarded address under Fastify's trustProxy", async () => {
    const adapter = { create: () => new FastifyAdapter({ trustProxy: true }) };
    const { register } = await startLogin({ adapter });
    const from = async (address: string) =>
      (await register({}, { 'x-forwarded-for': address })).status;
    await times(60, () => from('192.0.2.1'));
    expect([await from('192.0.2.1'), await from('192.0.2.2')]).toEqual([429, 201]);
  });

  it.each(adapters)('allow 60 registrations from an address, on $name', async (adapter) => {
    const { register } = await startLogin({ adapter });
    // The app trusts no proxy. Only the last entry counts, without its port: a caller wrote the rest.
    const answers = await times(61, (index) =>
      register({}, { 'x-forwarded-for': `198.51.100.${index}, 192.0.2.1:${5000 + index}` }),
    );
    expect((await register({}, { 'x-forwarded-for': '192.0.2.2' })).status).toBe(201);
    const refused = answers.filter(({ status }) => status !== 201);
    expect(refused.map(({ status, headers }) => [status, headers.get('retry-after')])).toEqual([
      [429, '900'],
    ]);
  });
});
