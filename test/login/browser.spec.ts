import helmet from 'helmet';
import { McpLoginService } from 'nestjs-mcp-controllers';
import type { Page } from 'playwright-core';
import { bearer, send } from '../production/support.js';
import { describeWithChromium, openPage } from '../support/chromium.js';
import { officialClient } from './official-client.js';
import { MINUTE, passTime, serve, startLogin, type Site } from './support.js';
import { Accounts, PASSWORD } from './tracker.js';

describeWithChromium('with the official client and Chromium', () => {
  let site: Site;
  let callback: string;

  beforeAll(async () => {
    site = await startLogin({
      login: { defaultScopes: ['notes:read'] },
      setup: (app) => app.use(helmet()),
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
    const page = await openPage({ viewport: { width: 320, height: 640 }, colorScheme: 'dark' });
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

  it.each([50, 120, 200, 300])(
    'connects once on two clicks %d ms apart, and says so on Back',
    async (gapMs) => {
      const page = await openPage();
      const codes: URL[] = [];
      const slowHost = await serve((request, response) => {
        if (request.url!.startsWith('/callback')) codes.push(new URL(request.url!, site.origin));
        setTimeout(() => response.end('Connected'), 400);
      });
      const redirect_uri = `${slowHost.origin}/callback`;
      const host = officialClient(site.url, redirect_uri);
      await expect(host.call('whoami')).rejects.toThrow(/Unauthorized/);
      await signInByKeyboard(page, host.takeSignInUrl());
      await page.evaluate(
        `{ const allow = document.querySelector('button'); allow.click(); setTimeout(() => allow.click(), ${gapMs}); }`,
      );
      await page.waitForURL(`${redirect_uri}*`);
      expect(new Set(codes.map(({ search }) => search)).size).toBe(1);
      await host.finish(codes[0]);
      expect(await host.call('whoami')).toEqual({ id: 'ada' });
      await page.goBack();
      await page.reload();
      expect(await page.innerText('main')).toContain('finished');
    },
  );

  it('shows the connected agents on a phone, and disconnects one on a double click', async () => {
    const tokens = await site.signIn({}, 'max');
    const page = await openPage({
      viewport: { width: 320, height: 640 },
      javaScriptEnabled: false,
    });
    await page.goto(`${site.issuer}/agents`);
    await page.getByLabel('Username').fill('max');
    await page.getByLabel('Password').fill(PASSWORD);
    await page.keyboard.press('Enter');
    await page.getByRole('button', { name: 'Disconnect Desk Agent' }).dblclick({ delay: 30 });
    await page.getByText('No agent is connected').waitFor();
    expect(await site.whoIs(tokens)).toBe(401);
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
