import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { inflateSync } from 'node:zlib';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { Client } from '@modelcontextprotocol/client';
import { newerTool } from '../../scripts/newer-tools.js';
import { officialClient } from '../login/official-client.js';
import { eventually } from '../production/support.js';
import { connect, eras, errorOf, resultOf } from '../support/app.js';
import { describeWithChromium } from '../support/chromium.js';
import { FormBrowser } from '../support/form-browser.js';
import { SAMPLE_BUILD, sampleEntry, sampleEnv, startSample } from '../support/sample.js';
import { showView } from './view-host.js';

const run = promisify(execFile);

let url: string;
let token: string;

const asAdmin = (options = {}) =>
  connect(url, { headers: { authorization: `Bearer ${token}` }, ...options });

beforeAll(async () => {
  ({ url, token } = await startSample());
}, 300_000);

it('runs its demo to the end', async () => {
  const { stdout } = await run(process.execPath, [sampleEntry('demo')], {
    env: sampleEnv,
    timeout: 170_000,
  });
  expect(stdout).toContain('Every step went as expected.');
}, 180_000);

it('refuses a caller with no valid token', async () => {
  const response = await fetch(url, { method: 'POST', headers: { authorization: 'Bearer x' } });
  expect(response.status).toBe(401);
});

async function signInHost(username: string, endpoint = url) {
  const host = officialClient(endpoint, 'http://127.0.0.1:9/callback');
  await expect(host.call('whoami')).rejects.toThrow(/Unauthorized/);
  const browser = new FormBrowser(new URL(url).origin);
  const page = await browser.open(host.takeSignInUrl()!);
  expect((await browser.submit(page, { username, password: 'wrong' })).text).toContain('is wrong');
  const consent = await browser.submit(page, { username, password: 'sample-password' });
  await host.finish((await browser.submit(consent, { decision: 'allow' })).url);
  return host;
}

/** The login route is throttled, so each user logs in once. */
const logins: Record<string, Promise<{ authorization: string }>> = {};
const logIn = (email: string) =>
  (logins[email] ??= fetch(new URL('/auth/login', url), {
    method: 'POST',
    body: new URLSearchParams({ email, password: 'sample-password' }),
  }).then(async (answer) => ({ authorization: `Bearer ${((await answer.json()) as any).token}` })));

it('signs in a host at localhost, and leads from there to the page of agents', async () => {
  const atLocalhost = url.replace('127.0.0.1', 'localhost');
  const host = await signInHost('max@acme.example', atLocalhost);
  expect((await host.call('whoami')).email).toBe('max@acme.example');
  host.saved.tokens.access_token = 'lost';
  expect((await host.call('whoami')).email).toBe('max@acme.example');
  const page = await fetch(`${atLocalhost}/oauth/agents`, { redirect: 'manual' });
  expect(page.headers.get('location')).toBe(`${url}/oauth/agents`);
});

it("disconnects a user's agents when their password changes, and nobody else's", async () => {
  const [own, other] = [
    await signInHost('gus@globex.example'),
    await signInHost('ada@acme.example'),
  ];
  const changed = await fetch(new URL('/users/me/password', url), {
    method: 'PUT',
    headers: await logIn('gus@globex.example'),
    body: new URLSearchParams({ password: 'another sample password' }),
  });
  expect(changed.status).toBe(204);
  await expect(own.call('whoami')).rejects.toThrow(/Unauthorized/);
  expect((await other.call('whoami')).email).toBe('ada@acme.example');
});

it('signs in a host that has only the URL, with the tools of that role', async () => {
  const username = 'vera@acme.example';
  const host = await signInHost(username);
  expect(await host.call('whoami')).toMatchObject({ email: username, role: 'viewer' });
  await expect(host.call('create_issue')).rejects.toThrow(/create_issue/);
  const headers = { authorization: `Bearer ${host.saved.tokens.access_token}` };
  expect((await fetch(new URL('/projects', url), { headers })).status).toBe(401);
});

describe.each(eras)('to a %s client', (era) => {
  it('reports progress from a standalone tool', async () => {
    const seen: unknown[] = [];
    const titles = ['First import', 'Second import'];
    const client = await asAdmin({ era });
    const result = await client.callTool(
      { name: 'import_issues', arguments: { projectId: 2, titles } },
      { onprogress: ({ progress, total }) => seen.push(`${progress}/${total}`) },
    );
    expect(resultOf(result).map((issue: any) => issue.title)).toEqual(titles);
    expect(seen).toEqual(['1/2', '2/2']);
  });

  it("keeps another tenant's project from a standalone tool", async () => {
    const client = await asAdmin({ era });
    const result = await client.callTool({ name: 'status_chart', arguments: { projectId: 3 } });
    expect(errorOf(result).status).toBe(404);
  });

  it('draws an image', async () => {
    const client = await asAdmin({ era });
    const result = await client.callTool({ name: 'status_chart', arguments: { projectId: 1 } });
    const [image, caption] = result.content as any[];
    const png = Buffer.from(image.data, 'base64');
    expect(image.mimeType).toBe('image/png');
    expect(inflateSync(png.subarray(png.indexOf('IDAT') + 4))).toHaveLength(
      (png.readUInt32BE(16) + 1) * png.readUInt32BE(20),
    );
    expect(caption.text).toBe('From the top: 2 open, 1 in_progress, 1 done.');
  });

  it("serves an issue as a resource, but not another tenant's", async () => {
    const client = await asAdmin({ era });
    const { contents } = await client.readResource({ uri: 'tracker://issues/2' });
    expect(JSON.parse((contents[0] as any).text).title).toBe('Search ignores accents');
    await expect(client.readResource({ uri: 'tracker://issues/6' })).rejects.toThrow(/not found/i);
  });

  it('renders a prompt from the data', async () => {
    const client = await asAdmin({ era });
    const { messages } = await client.getPrompt({ name: 'triage', arguments: { projectId: '1' } });
    expect((messages[0]!.content as any).text).toContain('- 2: Search ignores accents (normal)');
  });

  it('deletes only what the user approves', async () => {
    const client = await asAdmin({ era, capabilities: { elicitation: {} } });
    const call = (name: string, args: any) => client.callTool({ name, arguments: args });
    const { id } = resultOf(await call('create_issue', { projectId: 2, title: 'Short-lived' }));

    client.setRequestHandler('elicitation/create', () => ({ action: 'decline' }));
    expect(errorOf(await call('delete_issue', { id })).code).toBe('declined');
    expect(resultOf(await call('get_issue', { id })).id).toBe(id);

    client.setRequestHandler('elicitation/create', () => ({ action: 'accept', content: {} }));
    await call('delete_issue', { id });
    expect(errorOf(await call('get_issue', { id })).status).toBe(404);
  });
});

describeWithChromium('the issue board, in Chromium', () => {
  async function openBoard(email: string, projectId = 1, width?: number) {
    const client = await connect(url, { headers: await logIn(email) });
    const shown = await showView(client, 'show_board', { projectId }, width);
    const column = (name: string) => shown.view.getByRole('region', { name, exact: true });
    return {
      ...shown,
      client,
      column,
      button: (name: string) => shown.view.getByRole('button', { name, exact: true }),
      click: (name: string) => shown.view.getByRole('button', { name, exact: true }).click(),
      alert: () => shown.view.getByRole('alert').innerText(),
      isAlertOnScreen: async () => {
        const { y, height } = (await shown.view.getByRole('alert').boundingBox())!;
        return y >= -1 && y + height <= shown.page.viewportSize()!.height + 1;
      },
      titlesIn: async (name: string) => {
        await column(name).waitFor();
        return column(name).locator('h3').allInnerTexts();
      },
    };
  }
  const statusOf = async (id: number) =>
    resultOf(await (await asAdmin()).callTool({ name: 'get_issue', arguments: { id } })).status;

  const callAsAdmin = async (name: string, args: Record<string, unknown>) =>
    resultOf(await (await asAdmin()).callTool({ name, arguments: args }));

  /** A project of its own for a test. `ids` are in the order of its column, newest first. */
  async function createProject(name: string, count: number) {
    const { id: projectId } = await callAsAdmin('create_project', { name });
    const titles = Array.from({ length: count }, (_, index) => `Issue ${index}`);
    const issues = await callAsAdmin('import_issues', { projectId, titles });
    return { projectId, ids: issues.map(({ id }: any) => id).reverse() as number[] };
  }

  it("shows a project's issues, in the host's theme", async () => {
    const { view, titlesIn, bridge, resource } = await openBoard('ada@acme.example');
    expect(resource).toMatchObject({
      mimeType: 'text/html;profile=mcp-app',
      _meta: { ui: { prefersBorder: true } },
    });
    expect(await titlesIn('Open')).toEqual([
      'Search ignores accents',
      'Checkout rejects postcodes with a space',
    ]);
    expect(await titlesIn('In progress')).toEqual(['Order emails arrive twice']);
    expect(await titlesIn('Done')).toEqual(['Update the year in the footer']);

    const background = () =>
      view
        .locator('body')
        .evaluate((body) => (globalThis as any).getComputedStyle(body).backgroundColor);
    expect(await background()).toBe('rgb(255, 255, 255)');
    bridge.setHostContext({ theme: 'dark' });
    // Its answer comes after the view has taken the theme.
    await bridge.teardownResource({});
    expect(await background()).toBe('rgb(21, 23, 28)');
  });

  it("moves an issue on a click, as far as the route's guards allow", async () => {
    const member = await openBoard('max@acme.example');
    await member.click('Start #1');
    expect(await member.alert()).toMatch(/^Only its reporter, its assignee or an admin/);
    expect(await statusOf(1)).toBe('open');

    await member.click('Start #2');
    await member.column('In progress').getByText('Search ignores accents').waitFor();
    expect(await statusOf(2)).toBe('in_progress');
    await member.click('Finish #2');
    await member.click('Reopen #2');
    await member.column('Open').getByText('Search ignores accents').waitFor();
  });

  it.each([50, 150, 300])('moves one issue on two clicks %d ms apart', async (gapMs) => {
    const { projectId, ids } = await createProject(`Clicked twice in ${gapMs} ms`, 2);
    const { page, button } = await openBoard('ada@acme.example', projectId);
    await button(`Start #${ids[0]}`).hover();
    const { x, y } = (await button(`Start #${ids[0]}`).boundingBox())!;
    // The page's clock stands still, so that a busy machine cannot widen the gap.
    await page.clock.pauseAt(Date.now() + 60_000);
    await page.mouse.click(x + 5, y + 5);
    await eventually(async () => expect(await statusOf(ids[0])).toBe('in_progress'));
    await sleep(gapMs);
    await page.clock.runFor(gapMs);
    await page.mouse.click(x + 5, y + 5);
    await page.clock.resume();
    // A second move would hold the board, so that it could not be hovered over until that ends.
    await button(`Finish #${ids[0]}`).hover();
    expect(await Promise.all(ids.map(statusOf))).toEqual(['in_progress', 'open']);
  });

  it('does not reopen a finished issue from a stale card, and shows where it is', async () => {
    const { projectId, ids } = await createProject('Stale', 1);
    const { click, alert, titlesIn, button } = await openBoard('ada@acme.example', projectId);
    await button(`Start #${ids[0]}`).waitFor();
    await callAsAdmin('update_issue', { id: ids[0], status: 'done' });
    await click(`Start #${ids[0]}`);
    expect(await alert()).toBe(`Issue ${ids[0]} was not changed: its status is now "done".`);
    expect([await statusOf(ids[0]), await titlesIn('Done')]).toEqual(['done', ['Issue 0']]);
  });

  it('keeps a moved card in sight and in focus, also in a full column', async () => {
    const { projectId, ids } = await createProject('Full', 8);
    for (const id of ids.slice(0, 7))
      await callAsAdmin('update_issue', { id, status: 'in_progress' });
    const { page, view, button, column } = await openBoard('ada@acme.example', projectId);
    await button(`Start #${ids[7]}`).press('Enter');
    await button(`Finish #${ids[7]}`).and(view.locator(':focus')).waitFor();
    expect(await column('In progress').innerText()).toContain('and 1 more');
    await page.keyboard.press('Enter');
    await button(`Reopen #${ids[7]}`).and(view.locator(':focus')).waitFor();
  });

  it('fits a phone with a long name, and shows a refusal where the user is looking', async () => {
    const { projectId, ids } = await createProject('W'.repeat(60), 6);
    const { view, click, alert, isAlertOnScreen } = await openBoard(
      'max@acme.example',
      projectId,
      320,
    );
    await click(`Start #${ids[5]}`);
    expect(await alert()).toMatch(/^Only its reporter/);
    await eventually(async () => expect(await isAlertOnScreen()).toBe(true));
    expect(await view.locator('html').evaluate((html) => html.scrollWidth)).toBe(320);
  });

  it('says in plain words that a call failed, and whether the issue moved', async () => {
    const { projectId, ids } = await createProject('Failing', 1);
    const { bridge, client, click, alert, view } = await openBoard('ada@acme.example', projectId);
    const failure = { isError: true, content: [{ type: 'text' as const, text: 'Tool failed' }] };
    bridge.oncalltool = async () => failure;
    await click(`Start #${ids[0]}`);
    expect(await alert()).toMatch(/^Moving issue \d+ failed\. Try again\. .* out of date\.$/);

    bridge.oncalltool = async (call) =>
      call.name === 'show_board' ? failure : client.callTool(call);
    await click(`Start #${ids[0]}`);
    await view.getByText(/was moved\. .* out of date/).waitFor();
    await bridge.sendToolResult(failure);
    await view.getByText('The board could not be loaded.').waitFor();
  });

  it('offers a viewer no buttons, and says why', async () => {
    const { view, titlesIn } = await openBoard('vera@acme.example');
    expect(await titlesIn('Open')).toHaveLength(2);
    expect(await view.getByRole('button').count()).toBe(0);
    expect(await view.locator('body').innerText()).toContain('This board is read-only');
  });

  it("shows nothing of another tenant's project", async () => {
    const { view, alert } = await openBoard('gus@globex.example');
    expect(await alert()).toBe('There is no project 1.');
    expect(await view.locator('article').count()).toBe(0);
  });

  it('shows a title as text, and counts the issues that it leaves out', async () => {
    const title = '<img src=x onerror="document.body.remove()">';
    await (await asAdmin()).callTool({ name: 'create_issue', arguments: { projectId: 4, title } });
    const { titlesIn, column } = await openBoard('ada@acme.example', 4);
    expect((await titlesIn('Open'))[0]).toBe(title);
    expect(await column('Open').innerText()).toContain('and 75 more');
  });
});

it('clears an assignee on null, and leaves other fields alone', async () => {
  const client = await asAdmin();
  const args = { id: 3, assigneeId: null, title: null };
  expect(resultOf(await client.callTool({ name: 'update_issue', arguments: args }))).toMatchObject({
    assigneeId: null,
    title: 'Order emails arrive twice',
  });
});

it('serves over stdio, as the user of TRACKER_TOKEN', async () => {
  const client = new Client({ name: 'test', version: '1.0.0' });
  const child = { command: process.execPath, args: [sampleEntry('stdio')] };
  await client.connect(new StdioClientTransport({ ...child, env: { TRACKER_TOKEN: token } }));
  try {
    expect(resultOf(await client.callTool({ name: 'whoami' })).email).toBe('ada@acme.example');
    const attach = (file: object) =>
      client.callTool({ name: 'attach_file', arguments: { id: 1, file } });
    expect(resultOf(await attach({ name: 'é.txt', text: 'abc' }))).toMatchObject({
      name: 'é.txt',
      size: 3,
    });
    expect(errorOf(await attach({ name: 'a.txt' })).message).toContain('stdio has no upload URLs');
  } finally {
    await client.close();
  }
}, 120_000);

// Only CONFORMANCE_NODE asks for a download. Without it, the Inspector runs where it is at hand.
const canInspect =
  process.env.CONFORMANCE_NODE ||
  (parseInt(process.versions.node) >= 22 && existsSync('test/conformance/node_modules'));

(canInspect ? describe : describe.skip)("the Inspector's CLI (needs CONFORMANCE_NODE)", () => {
  const targets = {
    HTTP: () => [url, '--header', `Authorization: Bearer ${token}`],
    stdio: () => [process.execPath, sampleEntry('stdio'), '-e', `TRACKER_TOKEN=${token}`],
  };

  it.each(['HTTP', 'stdio'] as const)(
    'lists and calls tools over %s',
    async (transport) => {
      const tool = newerTool('mcp-inspector');
      const inspect = async (...args: string[]) => {
        const target = [...targets[transport](), '--connect-timeout', '120000'];
        const { stdout } = await run(tool.command, [...tool.args, '--cli', ...target, ...args], {
          // The Inspector keeps its state in the home folder.
          env: { ...tool.env, HOME: SAMPLE_BUILD, DATABASE_URL: '' },
          timeout: 180_000,
        });
        return JSON.parse(stdout);
      };

      const { tools } = await inspect('--method', 'tools/list', '--strict');
      expect(tools.map(({ name }: any) => name)).toContain('get_issue');
      const call = ['--method', 'tools/call', '--tool-name', 'get_issue', '--tool-arg', 'id=2'];
      expect(resultOf(await inspect(...call)).title).toBe('Search ignores accents');
    },
    600_000,
  );
});
