import { Injectable } from '@nestjs/common';
import { defineTool, McpLoginService } from 'nestjs-mcp-controllers';
import { bearer, eventually } from '../production/support.js';
import { adapters } from '../support/adapters.js';
import { connect, errorOf, resultOf } from '../support/app.js';
import { FormBrowser } from '../support/form-browser.js';
import { connectWithTasks } from '../tasks/support.js';
import { z } from 'zod';
import { startLogin, type Site } from './support.js';
import { PASSWORD, PasswordLogin, TokenLogin } from './tracker.js';

const ran: string[] = [];
let taskSignal: AbortSignal | undefined;
const tools = [
  defineTool({ name: 'rename', execute: () => 'renamed' }),
  defineTool({
    name: 'erase',
    confirm: true,
    input: z.object({ what: z.string() }),
    execute: ({ what }) => ran.push(what),
  }),
  defineTool({
    name: 'work',
    task: true,
    execute: (_: unknown, { signal }: any) =>
      new Promise((done) => (taskSignal = signal).addEventListener('abort', done)),
  }),
];

describe.each(adapters)('on $name', (adapter) => {
  let site: Site;
  beforeAll(async () => void (site = await startLogin({ adapter, mcp: { tools, search: true } })));

  async function openAs(username: string, url: string) {
    const browser = new FormBrowser(site.origin);
    return {
      browser,
      page: await browser.submit(await browser.open(url), { username, password: PASSWORD }),
    };
  }

  it('lets an agent write only with the box ticked, and has its host ask again', async () => {
    const reader = await site.signIn({ scope: 'notes:read' });
    const refusal = await site.use(reader.access_token, 'rename');
    expect([refusal.status, await site.whoIs(reader)]).toEqual([403, 'ada']);
    const client = await connect(site.url, { headers: bearer(reader.access_token) });
    await expect(
      client.callTool({ name: 'call_write_tool', arguments: { name: 'rename' } }),
    ).rejects.toThrow(/scope/i);

    const [, scope] = /scope="(.*?)"/.exec(String(refusal.headers['www-authenticate']))!;
    expect((await site.use((await site.signIn({ scope })).access_token, 'rename')).status).toBe(
      200,
    );

    const { browser, page, redeem } = await site.begin();
    const consent = await browser.submit(page, { username: 'ada', password: PASSWORD });
    expect(consent.html).toMatch(/checked> Make changes in your account/);
    const { url } = await browser.submit(consent, { decision: 'allow', changes: undefined });
    const { json } = await redeem(url.searchParams.get('code'));
    expect((await site.use(json.access_token, 'purge')).status).toBe(403);
  });

  it("lists a user's own agents, and disconnecting one cancels its task", async () => {
    const tokens = await site.signIn({}, 'user1');
    await (await connectWithTasks(site.url, bearer(tokens.access_token))).start('work');
    expect((await openAs('user2', `${site.issuer}/agents`)).page.text).toContain(
      'No agent is connected',
    );

    const { browser, page } = await openAs('user1', `${site.issuer}/agents`);
    expect(page.text).toMatch(/Desk Agent[^]*Read your notes[^]*Last used/);
    expect((await browser.submit(page, { token: 'forged' })).status).toBe(403);
    expect((await browser.submit(page, {}, { 'sec-fetch-site': 'same-site' })).status).toBe(403);
    expect(await site.whoIs(tokens)).toBe('user1');
    for (let click = 0; click < 2; click++)
      expect((await browser.submit(page, {})).text).toContain('No agent is connected');
    expect(await site.whoIs(tokens)).toBe(401);
    await eventually(() => expect(taskSignal!.aborted).toBe(true));
  });

  it('runs a call once after its own user has approved its link', async () => {
    ran.length = 0;
    const agentOf = async () =>
      connect(site.url, { headers: bearer((await site.signIn({}, 'user3')).access_token) });
    const [client, otherAgent] = [await agentOf(), await agentOf()];
    const erase = (what: string, as = client) =>
      as.callTool({ name: 'erase', arguments: { what } });
    const what = '<img src=x>\u202e\u200b\u{e0041}';
    const { code, details } = errorOf(await erase(what));
    expect([code, errorOf(await erase(what)).details]).toEqual(['approval_required', details]);
    expect((await openAs('max', details.url)).page.status).toBe(404);

    const { browser, page } = await openAs('user3', details.url);
    expect(page.text).toMatch(/Desk Agent asks[^]*<img src=x>\\u202e\\u200b\\udb40\\udc41/);
    expect(page.html).not.toContain('<img');
    expect((await browser.open(`${site.issuer}/agents`)).html).toContain(details.url);
    expect((await browser.submit(page, { decision: 'approve' })).text).toContain(
      'You have approved',
    );
    expect((await browser.submit(page, { decision: 'decline' })).text).toContain(
      'You have approved',
    );

    for (const other of [await erase('other'), await erase(what, otherAgent)])
      expect(errorOf(other).code).toBe('approval_required');
    resultOf(await erase(what));
    const next = errorOf(await erase(what)).details.url;
    expect([ran, next === details.url]).toEqual([[what], false]);
    await browser.submit(await browser.open(next), { decision: 'decline' });
    expect(errorOf(await erase(what)).code).toBe('declined');
  });
});

describe("the page of agents, with the app's own sign-in", () => {
  const login = {
    signInUrl: (returnTo: string) =>
      `http://127.0.0.1:9/login?next=${encodeURIComponent(returnTo)}`,
  };

  it('takes the user from signIn(), in the browser that began', async () => {
    const site = await startLogin({ login, mcp: { authorizer: TokenLogin } });
    const browser = new FormBrowser(site.origin);
    const returnTo = (await browser.open(`${site.issuer}/agents`)).url.searchParams.get('next')!;
    const url = await site.app.get(McpLoginService).signIn({}, returnTo, { subject: 'ada' });
    expect((await new FormBrowser(site.origin).open(url)).url.pathname).toBe('/login');
    expect((await browser.open(url)).text).toContain('Signed in as ada');
  });

  it('takes the user from identify()', async () => {
    @Injectable()
    class ByCookie extends PasswordLogin {
      identify = ({ headers }: any) => /user=max/.test(headers.cookie) && { subject: 'max' };
    }
    const site = await startLogin({ login, mcp: { authorizer: ByCookie } });
    const browser = new FormBrowser(site.origin);
    browser.cookies.set('user', { pair: 'user=max', path: '/' });
    expect((await browser.open(`${site.issuer}/agents`)).text).toContain('Signed in as max');
  });
});
