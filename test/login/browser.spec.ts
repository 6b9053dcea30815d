import { setTimeout as sleep } from 'node:timers/promises';
import { Controller, Get, Injectable, Post, Query, Req, Res } from '@nestjs/common';
import helmet from 'helmet';
import { defineTool, McpLoginService } from 'nestjs-mcp-controllers';
import type { Locator, Page } from 'playwright-core';
import { z } from 'zod';
import { bearer, send } from '../production/support.js';
import { connect, errorOf, resultOf } from '../support/app.js';
import { describeWithChromium, openPage } from '../support/chromium.js';
import { officialClient } from './official-client.js';
import { MINUTE, passTime, serve, startLogin, type Site } from './support.js';
import { Accounts, PASSWORD, PasswordLogin, TokenLogin } from './tracker.js';

const PHONE = { width: 320, height: 640 };

const erased: string[] = [];
const tools = [
  defineTool({
    name: 'erase',
    confirm: true,
    input: z.object({ what: z.string() }),
    execute: ({ what }) => erased.push(what),
  }),
];

/** A click that the test has sent, and that the browser may not have taken yet. */
let secondClick: Promise<unknown> = Promise.resolve();

/** Keeps a page from overtaking that click, which a busy browser can take long to deliver. */
function awaitSecondClick(_: unknown, response: any, next: () => void) {
  const end = response.end.bind(response);
  response.end = (...args: unknown[]) => {
    if (response.statusCode !== 200 || !response.req.headers['sec-fetch-user']) return end(...args);
    void Promise.allSettled([secondClick]).then(() => end(...args));
    return response;
  };
  next();
}

describeWithChromium('with the official client and Chromium', () => {
  let site: Site;
  let callback: string;

  beforeAll(async () => {
    site = await startLogin({
      login: { defaultScopes: ['notes:read'] },
      mcp: { tools },
      setup: (app) => app.use(helmet(), awaitSecondClick),
    });
    const host = await serve((request, response) => {
      const framed = new URL(request.url!, site.origin).searchParams.get('frame');
      response.setHeader('content-type', 'text/html');
      response.end(framed ? `<iframe src="${framed}"></iframe>` : 'Connected');
    });
    callback = `${host.origin}/callback`;
  });

  async function signInByKeyboard(page: Page, url: URL | undefined) {
    await page.goto(url!.href);
    await page.locator('input:focus').waitFor();
    await page.keyboard.type('ada');
    await page.keyboard.press('Tab');
    await page.keyboard.type(PASSWORD);
    await page.keyboard.press('Enter');
    await page.waitForURL(/ticket/);
    return page.innerText('main');
  }

  async function allowByKeyboard(page: Page) {
    // Past the box for changes.
    await page.keyboard.press('Tab');
    await page.keyboard.press('Tab');
    await page.keyboard.press('Enter');
    await page.waitForURL(`${callback}*`);
    return new URL(page.url());
  }

  async function startOf(extra = {}) {
    const host = officialClient(site.url, callback, extra);
    await expect(host.call('whoami')).rejects.toThrow(/Unauthorized/);
    return { host, url: host.takeSignInUrl()! };
  }

  it('takes a user from the first 401 to being disabled, with no JavaScript', async () => {
    const page = await openPage({ javaScriptEnabled: false });
    const { host, url } = await startOf();
    const consent = await signInByKeyboard(page, url);
    for (const words of [
      'Desk Agent',
      'ada@acme.example',
      'Read your notes',
      new URL(callback).host,
    ])
      expect(consent).toContain(words);
    expect(consent).not.toContain('Change and delete');
    await host.finish(await allowByKeyboard(page));
    expect(await host.call('whoami')).toEqual({ id: 'ada' });

    const first = host.saved.tokens;
    const overRest = await send(`${site.origin}/notes/me`, { headers: bearer(first.access_token) });
    expect(overRest.status).toBe(401);

    // Expiry and refresh
    passTime(61 * MINUTE);
    expect(await site.whoIs(first)).toBe(401);
    expect(await host.call('whoami')).toEqual({ id: 'ada' });
    expect(host.saved.tokens.refresh_token).not.toBe(first.refresh_token);
    expect(host.takeSignInUrl()).toBeUndefined();

    // Step-up
    await expect(host.call('purge')).rejects.toThrow(/Unauthorized/);
    expect(await signInByKeyboard(page, host.takeSignInUrl())).toContain('Change and delete');
    await host.finish(await allowByKeyboard(page));
    expect(await host.call('purge')).toEqual({ purged: true });

    // Revocation
    await site.app.get(McpLoginService).revoke('ada');
    await expect(host.call('whoami')).rejects.toThrow(/Unauthorized/);
    await signInByKeyboard(page, host.takeSignInUrl());
    await host.finish(await allowByKeyboard(page));
    expect(await host.call('whoami')).toEqual({ id: 'ada' });

    site.app.get(Accounts).disabled.add('ada');
    await expect(host.call('whoami')).rejects.toThrow(/Unauthorized/);
    expect(host.takeSignInUrl()).toBeDefined();
    site.app.get(Accounts).disabled.clear();
    expect(site.logs.error).toEqual([]);
  }, 180_000);

  it("keeps a client's name as text, and fits a phone in dark mode", async () => {
    const page = await openPage({ viewport: PHONE, colorScheme: 'dark' });
    const client_name = `<img src=x>"${'W'.repeat(60)}`;
    const clientMetadata = { client_name, redirect_uris: [callback] };
    const { url } = await startOf({ clientMetadata });

    expect(await signInByKeyboard(page, url)).toContain(client_name);
    expect(await page.locator('img').count()).toBe(0);
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(320);
    expect(await page.evaluate('getComputedStyle(document.body).backgroundColor')).toBe(
      'rgb(15, 17, 21)',
    );
  });

  /** Two clicks of the mouse on one spot, whatever is there by the time of the second. */
  async function clickTwice(page: Page, target: Locator, gapMs: number) {
    await target.hover();
    const { x, y, width, height } = (await target.boundingBox())!;
    const click = () => page.mouse.click(x + width / 2, y + height / 2);
    await Promise.all([click(), sleep(gapMs).then(() => (secondClick = click()))]);
  }
  const button = (page: Page, name: string) => page.getByRole('button', { name, exact: true });
  /** Unlike `waitForURL`, this outlasts a navigation that a second click has cancelled. */
  const see = (page: Page, text: string) => page.getByText(text).first().waitFor();

  async function fillForm(page: Page, url: string, username: string) {
    await page.goto(url);
    await page.getByLabel('Username').fill(username);
    await page.getByLabel('Password').fill(PASSWORD);
  }

  async function openAs(username: string, url: string, options = {}) {
    const page = await openPage({ javaScriptEnabled: false, ...options });
    await fillForm(page, url, username);
    await button(page, 'Sign in').click();
    return page;
  }

  let users = 0;
  /** A user of its own for each test, with an agent that cannot ask them questions. */
  async function connectNewUser() {
    const username = `user${++users}`;
    const tokens = await site.signIn({ scope: 'notes:read notes:write' }, username);
    const client = await connect(site.url, { headers: bearer(tokens.access_token) });
    const erase = (what: string) => client.callTool({ name: 'erase', arguments: { what } });
    const askToErase = async (what: string): Promise<string> =>
      errorOf(await erase(what)).details.url;
    return { username, erase, askToErase };
  }

  describe.each([50, 150, 300])('two clicks %d ms apart', (gapMs) => {
    /** A host that redeems its code at once, and is slow to show its own page. */
    async function startHost() {
      const visits: URL[] = [];
      const { origin } = await serve(async (request, response) => {
        if (request.url!.startsWith('/callback')) {
          const url = new URL(request.url!, site.origin);
          if (visits.push(url) === 1 && url.searchParams.has('code')) redeemed = host.finish(url);
          await sleep(200);
        }
        response.end('Back at the host');
      });
      let redeemed: Promise<void> | undefined;
      const host = officialClient(site.url, `${origin}/callback`);
      await expect(host.call('whoami')).rejects.toThrow(/Unauthorized/);
      return { host, visits, url: host.takeSignInUrl()!.href, redeemed: () => redeemed };
    }

    it('on Sign in and on Allow connect once, and Back says that it is finished', async () => {
      const { host, visits, url, redeemed } = await startHost();
      const page = await openPage();
      await fillForm(page, url, 'ada');
      await clickTwice(page, button(page, 'Sign in'), gapMs);
      await button(page, 'Allow').waitFor();
      expect(visits).toEqual([]);

      await clickTwice(page, button(page, 'Allow'), gapMs);
      await page.getByText(/Back at the host|You have allowed/).waitFor();
      expect(new Set(visits.map(({ search }) => search)).size).toBe(1);
      await redeemed();
      expect(await host.call('whoami')).toEqual({ id: 'ada' });
      await page.goBack();
      await see(page, 'this sign-in is finished');
    });

    it.each(['Cancel', 'Deny'])('on %s tell the host', async (name) => {
      const { visits, url } = await startHost();
      const page = await openPage();
      await fillForm(page, url, 'ada');
      if (name === 'Deny') await button(page, 'Sign in').click();
      await clickTwice(page, button(page, name), gapMs);
      await see(page, 'Back at the host');
      expect(visits.at(-1)!.searchParams.get('error')).toBe('access_denied');
    });

    it('on Disconnect leave the agent whose button takes its place', async () => {
      const username = `user${++users}`;
      const agents = [];
      for (let count = 0; count < 4; count++) agents.push(await site.signIn({}, username));
      const page = await openAs(username, `${site.issuer}/agents`, { viewport: PHONE });
      await clickTwice(page, button(page, 'Disconnect Desk Agent').first(), gapMs);
      await page.locator('section').nth(3).waitFor({ state: 'detached' });
      await page.reload();
      const callers = await Promise.all(agents.map((tokens) => site.whoIs(tokens)));
      expect(callers).toEqual([401, username, username, username]);
    });

    it.each(['Approve', 'Decline'])('on %s answer once', async (name) => {
      const { username, erase, askToErase } = await connectNewUser();
      const page = await openAs(username, await askToErase(username));
      await clickTwice(page, button(page, name), gapMs);
      await see(page, `You have ${name.toLowerCase()}d`);
      for (let count = 0; count < 2; count++) await erase(username);
      expect(erased.filter((what) => what === username)).toHaveLength(name === 'Approve' ? 1 : 0);
    });

    it('on Sign in take a one-time code', async () => {
      jest
        .spyOn(PasswordLogin.prototype, 'verify')
        .mockResolvedValue(undefined)
        .mockResolvedValueOnce({ subject: 'max' });
      const page = await openPage();
      await fillForm(page, `${site.issuer}/agents`, 'max');
      await clickTwice(page, button(page, 'Sign in'), gapMs);
      await see(page, 'Signed in as max');
    });
  });

  it('shows an approval to its own user alone, as text, and it holds for that call once', async () => {
    const { username, erase, askToErase } = await connectNewUser();
    const what = `<img src=x>${'W'.repeat(200)}`;
    const url = await askToErase(what);
    const page = await openAs('max', url, { viewport: PHONE, javaScriptEnabled: true });
    await see(page, 'it is for another account');
    expect(await page.content()).not.toContain('WWW');

    await page.getByRole('link', { name: 'Use another account' }).click();
    await fillForm(page, page.url(), username);
    await page.keyboard.press('Enter');
    await see(page, what);
    expect(await page.locator('img').count()).toBe(0);
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(PHONE.width);

    // A second tab, which finds the request on the page of agents.
    const [otherTab] = await Promise.all([
      page.waitForEvent('popup'),
      page.evaluate(`void open('${site.issuer}/agents')`),
    ]);
    await otherTab.getByRole('link', { name: 'Review this request' }).click();
    await button(otherTab, 'Decline').waitFor();
    await button(page, 'Approve').press('Enter');
    await see(page, 'You have approved');
    await button(otherTab, 'Decline').click();
    await see(otherTab, 'You have approved');

    expect(errorOf(await erase('other arguments')).code).toBe('approval_required');
    resultOf(await erase(what));
    await page.reload();
    await see(page, 'You have approved');
    expect(await askToErase(what)).not.toBe(url);
    expect(erased.filter((one) => one === what || one === 'other arguments')).toEqual([what]);
  });

  it('keeps an agent from writing when its user unticks the box', async () => {
    const searchable = await startLogin({ mcp: { search: true } });
    const host = officialClient(searchable.url, callback);
    await expect(host.call('whoami')).rejects.toThrow(/Unauthorized/);
    const page = await openAs('ada', host.takeSignInUrl()!.href);
    expect(await page.getByLabel('Make changes in your account').isChecked()).toBe(true);
    await page.getByLabel('Make changes in your account').uncheck();
    await button(page, 'Allow').click();
    await page.waitForURL(`${callback}*`);
    await host.finish(new URL(page.url()));

    expect(await host.call('whoami')).toEqual({ id: 'ada' });
    const headers = bearer(host.saved.tokens.access_token);
    const client = await connect(searchable.url, { headers });
    for (const call of [
      { name: 'purge' },
      { name: 'call_write_tool', arguments: { name: 'purge' } },
    ])
      await expect(client.callTool(call)).rejects.toThrow(/scope/i);
    await see(await openAs('ada', `${searchable.issuer}/agents`), 'Can only read');
  });

  it.each(['cookie', 'front end'])("serves each page with the app's own %s", async (way) => {
    @Injectable()
    class OwnLogin extends TokenLogin {
      identify = ({ headers }: any) => /user=ada/.test(headers.cookie) && { subject: 'ada' };
    }
    @Controller('login')
    class LoginController {
      constructor(private readonly login: McpLoginService) {}

      @Get()
      show() {
        return '<form method="post"><button>Log in as Ada</button></form>';
      }

      @Post()
      async logIn(@Req() request: object, @Query('next') next: string, @Res() response: any) {
        if (way === 'cookie') return response.cookie('user', 'ada').redirect(303, next);
        response.redirect(303, await this.login.signIn(request, next, { subject: 'ada' }));
      }
    }
    const own = await startLogin({
      controllers: [LoginController],
      login: { signInUrl: (returnTo: string) => `/login?next=${encodeURIComponent(returnTo)}` },
      mcp: { authorizer: OwnLogin, tools },
    });
    async function press(name: string, url: string) {
      const page = await openPage({ javaScriptEnabled: false });
      await page.goto(url);
      await button(page, 'Log in as Ada').click();
      await button(page, name).click();
      return page;
    }
    const host = officialClient(own.url, callback);
    await expect(host.call('whoami')).rejects.toThrow(/Unauthorized/);
    const page = await press('Allow', host.takeSignInUrl()!.href);
    await page.waitForURL(`${callback}*`);
    await host.finish(new URL(page.url()));

    const client = await connect(own.url, { headers: bearer(host.saved.tokens.access_token) });
    const erase = () => client.callTool({ name: 'erase', arguments: { what: way } });
    await see(await press('Approve', errorOf(await erase()).details.url), 'You have approved');
    resultOf(await erase());
    await see(
      await press('Disconnect Desk Agent', `${own.issuer}/agents`),
      'No agent is connected',
    );
    expect([erased.at(-1), await own.whoIs(host.saved.tokens)]).toEqual([way, 401]);
  });

  it('is not shown in a frame', async () => {
    const page = await openPage();
    await page.goto((await startOf()).url.href);
    expect(await page.locator('form').count()).toBe(1);

    const framed = page.waitForResponse(page.url());
    await page.goto(`${callback}?frame=${page.url()}`);
    expect((await framed).status()).toBe(200);
    expect(await page.frames()[1].locator('form').count()).toBe(0);
  });
});
